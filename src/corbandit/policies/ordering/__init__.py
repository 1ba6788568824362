"""From a forecast to orders: the economics, the shelf, and the limits on what can be ordered."""
