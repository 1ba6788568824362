"""Ordered problems as arithmetic, with a file for each kind of result."""
