"""The game itself: the record, cards as bits, moves, a deal, its points, an episode."""
