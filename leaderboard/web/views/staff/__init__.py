"""Pages for staff. All their addresses begin with /staff/."""
