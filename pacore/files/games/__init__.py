"""Games and allocations, from tables and arrays."""
