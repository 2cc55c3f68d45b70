"""Learning by self-play. This is the only package that imports PyTorch."""
