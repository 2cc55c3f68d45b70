"""The environments: PettingZoo's two, Gymnasium's two, and the batch."""
