"""`Decks` has moved to `agents.evaluation.duplicate`."""

from typing import Any

from agents.evaluation import duplicate


class Decks(duplicate.Decks):
    def start(self, samples: range) -> Any:
        return self.deal(samples).raw
