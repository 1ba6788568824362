"""The belief for prices and bids: a result shows only which side of the offer a value fell."""
