"""The belief about one steady mix over any table."""
