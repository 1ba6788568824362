"""Playing policies in a world that answers: simulations, backtests and studies."""
