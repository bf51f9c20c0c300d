"""Learners, which choose a partition each round and learn from the feedback on it."""
