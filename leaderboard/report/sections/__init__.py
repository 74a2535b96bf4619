"""One module for each section of the round-up. Its `slides` yields those that apply, if any."""
