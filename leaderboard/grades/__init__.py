"""Grades: the policy, the gradebook and its exports. For staff only."""
