"""Course systems: Gradescope, Canvas and Moodle."""
