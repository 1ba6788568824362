"""The belief about demand: the one regression, seen through sales that the stock may cut short."""
