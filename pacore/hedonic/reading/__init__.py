"""Games and partitions from users' files."""
