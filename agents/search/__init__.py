"""Search on top of a model of play: a trained network, or any player."""
