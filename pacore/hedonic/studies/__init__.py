"""Learners against an environment whose true means are known."""
