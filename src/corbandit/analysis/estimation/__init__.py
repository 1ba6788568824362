"""`estimate`, and what it returns."""
