"""Play a pairing's samples in chunks, with their records if those are kept."""

from collections.abc import Generator
from threading import Event

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes, play_duplicate
from agents.evaluation.entrants import Entrant
from agents.evaluation.workers import in_order
from agents.lockstep import Decks
from scopa_env import Card, DealRecord, Record
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of
from scopa_env.internal import decks_of, sub_seed, unpack_move

# The outcomes of some samples, and their records if those are kept.
Chunk = tuple[Outcomes, list[str]]


class _Recorder:
    def __init__(self, decks: Decks, samples: range, a: Entrant, b: Entrant) -> None:
        self._decks, self._entrants = decks, (a, b)
        self._deals: dict[tuple[int, bool], list[DealRecord]] = {
            (sample, swapped): [] for sample in samples for swapped in (False, True)
        }

    def watch(self, games: Games, swapped: bool) -> None:
        columns = (games[name].tolist() for name in ("stream", "history", "plays", "score"))
        decks = decks_of(games).tolist()
        for deck, sample, history, plays, score in zip(decks, *columns, strict=True):
            deal = DealRecord([*map(Card, deck)], [*map(unpack_move, history[:plays])], score)
            self._deals[sample, swapped].append(deal)

    def lines(self) -> list[str]:
        rules, episode = self._decks.rules, "match" if self._decks.match else "deal"
        lines = []
        for (_, swapped), deals in self._deals.items():
            sides = [self._entrants[side ^ swapped].member_names for side in range(2)]
            seats = [sides[side_of(seat)][0 if seat < 2 else -1] for seat in range(rules.seats)]
            lines.append(Record(rules, deals, episode, seats).to_json())
        return lines


def play_chunks(config: EvaluateConfig, a: Entrant, b: Entrant, starts: range) -> Generator[Chunk]:
    """The chunks from each of `starts` to the next, in order and in every process."""
    decks = config.decks()

    def play_chunk(start: int, stop: Event) -> Chunk:
        samples = range(start, min(start + starts.step, starts.stop))
        recorder = _Recorder(decks, samples, a, b) if config.records else None
        with a.side() as first, b.side() as second:
            for place, side in enumerate((first, second)):
                side.prepare(sub_seed(config.seed, samples.start, place), stop)
            choosers = (first.player.choose_batch, second.player.choose_batch)
            outcomes = play_duplicate(
                decks, samples, *choosers, recorder.watch if recorder else None
            )
            outcomes["seconds"] = first.seconds_a_move(), second.seconds_a_move()
        return outcomes, recorder.lines() if recorder else []

    return in_order(play_chunk, starts, (a, b), config.workers)
