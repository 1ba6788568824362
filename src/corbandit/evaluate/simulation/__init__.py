"""Playing policies against scenarios."""
