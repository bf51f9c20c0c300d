"""Meter and price exports as readings on one time axis."""
