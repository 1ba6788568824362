"""`auto`'s belief about a table: one steady mix, or a mix that varies."""
