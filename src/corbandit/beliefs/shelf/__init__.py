"""The belief about units sold at a shelf price: the belief about demand, with the price in it."""
