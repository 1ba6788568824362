"""The one regression: an encoder, a calendar, a hierarchy of weights and a process of change."""
