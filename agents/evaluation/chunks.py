"""Play chunks of samples on threads and processes. Kernels and programs run free of the GIL.

Each chunk seeds its players afresh, so it does not matter who plays it.
"""

import itertools
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing
from multiprocessing.pool import AsyncResult, ThreadPool
from threading import Event

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes, play_duplicate
from agents.evaluation.entrants import Entrant
from agents.jobs.processes import current_group
from agents.lockstep import Decks
from agents.outside.watched import Failure
from scopa_env import Card, DealRecord, Record
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of
from scopa_env.internal import sub_seed, unpack_move

# The outcomes of some samples, and their records if those are kept.
Chunk = tuple[Outcomes, list[str]]
_POLL_SECONDS = 0.1


class _Recorder:
    def __init__(self, decks: Decks, samples: range, a: Entrant, b: Entrant) -> None:
        self._decks, self._entrants = decks, (a, b)
        self._deals: dict[tuple[int, bool], list[DealRecord]] = {
            (sample, swapped): [] for sample in samples for swapped in (False, True)
        }

    def watch(self, games: Games, swapped: bool) -> None:
        columns = (games[name].tolist() for name in ("stream", "deck", "history", "plays", "score"))
        for sample, deck, history, plays, score in zip(*columns, strict=True):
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


def _play_here(
    config: EvaluateConfig, a: Entrant, b: Entrant, parts: Iterable[range]
) -> Generator[Chunk]:
    """Each part's chunk in order, while the workers play ahead."""
    decks = config.decks()
    stop = Event()

    def play_chunk(samples: range) -> Chunk:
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

    workers = (config.workers or current_group().cores()) if a.copyable and b.copyable else 1
    waiting: deque[AsyncResult[Chunk]] = deque()
    unqueued = iter(parts)
    # This pool's threads are daemons, so a player that never returns cannot block the exit.
    with ThreadPool(workers) as pool:
        try:
            while True:
                for part in itertools.islice(unqueued, 4 * workers - len(waiting)):
                    waiting.append(pool.apply_async(play_chunk, (part,)))
                if not waiting:
                    return
                while not waiting[0].ready():
                    waiting[0].wait(_POLL_SECONDS)
                    a.check_clocks()
                    b.check_clocks()
                yield waiting.popleft().get()
        finally:
            stop.set()
            # Let the workers hand their players back, unless they are stuck.
            for result in list(waiting)[:workers]:
                result.wait(1 / workers)


def play_chunks(config: EvaluateConfig, a: Entrant, b: Entrant, starts: range) -> Generator[Chunk]:
    """The chunks from each of `starts` to the next, in order and in every process."""
    group = current_group()
    mine = starts[group.index :: group.size]
    parts = (range(start, min(start + starts.step, starts.stop)) for start in mine)
    with closing(_play_here(config, a, b, parts)) as played:
        for _ in range(0, len(starts), group.size):
            chunk, fault, failure = None, None, None
            try:
                chunk = next(played, None)
            except Failure as caught:
                failure, fault = caught, (b.fields(caught.culprit), caught.details)
            for index, (theirs, their_fault) in enumerate(group.gather((chunk, fault))):
                if failure is not None and index == group.index:
                    raise failure
                if their_fault is not None:
                    is_b, details = their_fault
                    raise (b if is_b else a).failure(**details)
                if theirs is not None:
                    yield theirs
