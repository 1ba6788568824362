"""The belief about a mix of unordered states that varies with the setting."""
