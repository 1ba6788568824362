"""The model check, which asks whether any mix explains the data."""
