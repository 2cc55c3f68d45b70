"""The Gymnasium view in the shape that each RL library wants, one module to a library."""
