"""Times errorbar beside plain baselines, and prints ratios. Run it with `make bench`."""
