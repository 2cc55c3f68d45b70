"""Search on top of a trained network."""
