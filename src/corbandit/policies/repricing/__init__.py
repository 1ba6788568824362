"""From demand curves to shelf prices, within a shop's rules."""
