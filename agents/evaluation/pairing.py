"""Play one pairing on several threads. Kernels and outside programs run free of the GIL.

Samples are cut into chunks whose size depends on the players alone. Each chunk seeds its players
afresh and is stored in order, so the number of workers cannot change a result.
"""

from collections import deque
from collections.abc import Callable
from multiprocessing.pool import AsyncResult, ThreadPool
from threading import Event

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Decks, Outcomes, play_duplicate
from agents.evaluation.entrants import Entrant
from agents.evaluation.journal import Journal
from agents.evaluation.results import is_finished, sequential_test
from agents.evaluation.summary import advantage
from scopa_env import Card, DealRecord, Record
from scopa_env.cards import unpack_move
from scopa_env.engine.state import Games
from scopa_env.seeds import sub_seed
from scopa_env.threads import cores

_Chunk = tuple[Outcomes, list[str]]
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
            seats = [sides[seat % 2][0 if seat < 2 else -1] for seat in range(rules.seats)]
            lines.append(Record(rules, deals, episode, seats).to_json())
        return lines


def play_pairing(
    config: EvaluateConfig,
    a: Entrant,
    b: Entrant,
    journal: Journal,
    advance: Callable[[int], object],
) -> None:
    """Play what the journal lacks. `advance` hears of each number of samples done."""
    decks = Decks(config.resolved_rules(), config.seed, config.matches is not None)
    size = min(a.batch_size, b.batch_size)
    done = len(journal)
    journal.keep(done)
    if not is_finished(config, journal.read()):
        # A part of a chunk is played again, and stays on disk until the whole one replaces it.
        done -= done % size
    test = sequential_test(config, journal.read()[:done])
    advance(done)
    stop = Event()

    def play_chunk(samples: range) -> _Chunk:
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

    workers = (config.workers or cores()) if a.copyable and b.copyable else 1
    waiting: deque[AsyncResult[_Chunk]] = deque()
    queued = done
    # This pool's threads are daemons, so a player that never returns cannot block the exit.
    with ThreadPool(workers) as pool:
        try:
            while done < config.samples and not test.settled:
                while len(waiting) < 4 * workers and queued < config.samples:
                    chunk = range(queued, min(queued + size, config.samples))
                    waiting.append(pool.apply_async(play_chunk, (chunk,)))
                    queued = chunk.stop
                while not waiting[0].ready():
                    waiting[0].wait(_POLL_SECONDS)
                    a.check_clocks()
                    b.check_clocks()
                outcomes, records = waiting.popleft().get()
                if config.sequential:
                    test.add(advantage(outcomes, decks.match))
                    outcomes = outcomes[: test.size - done]
                if len(journal) > done:
                    journal.keep(done)
                journal.append(outcomes, records[: 2 * len(outcomes)])
                done += len(outcomes)
                advance(len(outcomes))
        finally:
            stop.set()
            # Let the workers hand their players back, unless they are stuck.
            for result in list(waiting)[:workers]:
                result.wait(1 / workers)
