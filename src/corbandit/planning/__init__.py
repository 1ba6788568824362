"""From a history and items to a plan."""
