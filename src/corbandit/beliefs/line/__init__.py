"""The belief about a value on a line (demand, willingness to pay, a rival's bid) that varies."""
