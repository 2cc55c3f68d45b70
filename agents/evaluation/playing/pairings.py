"""Who meets whom, and the playing of one such pairing.

A pairing's samples are cut into chunks, whose size depends on the players alone, and are stored in
order. So the number of workers and processes cannot change a result.
"""

import itertools
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from threading import Event

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Decks, Outcomes, PlayedDeals, advantage, play_duplicate
from agents.evaluation.playing.entrants import Entrant, Team, in_order
from agents.evaluation.playing.journal import Journal
from agents.evaluation.statistics.habits import COUNTED_SAMPLES, HabitCounter, Habits
from agents.evaluation.statistics.intervals import Numbers, SequentialTest
from agents.evaluation.statistics.luck import LuckMeter
from agents.runtime.processes import current_group
from scopa_env import Card, DealRecord, Record
from scopa_env.game.cards import unpack_move
from scopa_env.seeds import sub_seed


@dataclass(frozen=True, eq=False)
class Pairing:
    """Entrants by their places. `a` sits beside itself, unless it has a `partner`."""

    a: int
    b: int
    stem: str  # of its files. No newcomer changes it.
    config: EvaluateConfig  # with this pairing's own number of decks
    partner: int | None = None

    @property
    def team(self) -> list[int]:
        return [self.a] if self.partner is None else [self.a, self.partner]


def pairings_of(config: EvaluateConfig) -> list[Pairing]:
    players = range(len(config.players))
    if not config.against:
        return [Pairing(a, b, f"{a}-{b}", config) for a, b in itertools.combinations(players, 2)]
    decks = config.suite.decks(config.game) if config.suite else {}
    configs = [
        config.model_copy(update={"deals": decks.get(name, config.deals)})
        for name in config.against
    ]
    teams: list[tuple[int, int | None, str]] = [(a, None, str(a)) for a in players]
    if config.crossplay:
        teams += [
            (a, partner, f"{a}+{partner}") for a, partner in itertools.permutations(players, 2)
        ]
    return [
        Pairing(a, len(players) + number, f"{stem}-r{number}", own, partner)
        for a, partner, stem in teams
        for number, own in enumerate(configs)
    ]


def sequential_test(config: EvaluateConfig, outcomes: Outcomes) -> SequentialTest:
    """The test after these outcomes. Outside the sequential mode it never settles."""
    test = SequentialTest(config.alpha)
    if config.sequential:
        test.add(advantage(outcomes, config.matches is not None))
    return test


def is_finished(config: EvaluateConfig, outcomes: Outcomes) -> bool:
    return len(outcomes) >= config.samples or sequential_test(config, outcomes).settled


# The outcomes of some samples, and if they are wanted their habits, records and luck.
Chunk = tuple[Outcomes, Habits | None, list[str], Numbers | None]


@dataclass(frozen=True)
class Cast:
    """Those who take part in a pairing. The judge only says what it would have played."""

    a: Team
    b: Team
    judge: Entrant | None

    @property
    def players(self) -> list[Entrant]:
        return [*self.a.entrants, *self.b.entrants]

    @property
    def entrants(self) -> list[Entrant]:
        return [*self.players, *filter(None, [self.judge])]

    @property
    def chunk_size(self) -> int:
        return min(player.batch_size for player in self.players)


class _Recorder:
    """Keeps the deals of `play_duplicate`, to write a game record for each episode."""

    def __init__(self, decks: Decks, samples: int, a: Team, b: Team) -> None:
        self._decks, self._entrants = decks, (a, b)
        self._deals: dict[tuple[int, bool], list[DealRecord]] = {
            (row, swapped): [] for row in range(samples) for swapped in (False, True)
        }

    def watch(self, deals: PlayedDeals) -> None:
        columns = deals.rows, deals.end.decks, deals.end.history_codes, deals.end.score
        for row, deck, codes, score in zip(*(column.tolist() for column in columns), strict=True):
            deal = DealRecord([*map(Card, deck)], [*map(unpack_move, codes)], score)
            self._deals[row, deals.swapped].append(deal)

    def lines(self) -> list[str]:
        rules, episode = self._decks.rules, "match" if self._decks.match else "deal"
        levels = {level: None for team in self._entrants for level in team.levels}
        lines = []
        for (_, swapped), deals in self._deals.items():
            sides = [self._entrants[side ^ swapped].member_names for side in range(2)]
            seats = [sides[seat % 2][0 if seat < 2 else -1] for seat in range(rules.seats)]
            lines.append(Record(rules, deals, episode, seats, [*levels]).to_json())
        return lines


def play_chunks(config: EvaluateConfig, cast: Cast, starts: range) -> Generator[Chunk]:
    """The chunks from each of `starts` to the next, in order and in every process."""
    decks = config.decks()

    def play_chunk(start: int, stop: Event) -> Chunk:
        samples = range(start, min(start + starts.step, starts.stop))
        recorder = _Recorder(decks, len(samples), cast.a, cast.b) if config.records else None
        with ExitStack() as stack:
            sides = [stack.enter_context(one.side()) for one in (cast.a, cast.b, cast.judge) if one]
            for place, side in enumerate(sides):
                side.prepare(sub_seed(config.seed, samples.start, place), stop)
            a, b, *judge = (side.player.choose_batch for side in sides)
            counter = HabitCounter(len(samples), *judge) if start < COUNTED_SAMPLES else None
            teams = [[member.player for member in side.members] for side in sides[:2]]
            meter = LuckMeter(decks.rules, len(samples), teams) if config.luck else None
            watchers = [watcher.watch for watcher in (recorder, meter) if watcher]
            outcomes = play_duplicate(decks, samples, a, b, watchers, counter)
            outcomes["seconds"] = [side.seconds_a_move() for side in sides[:2]]
        habits, luck = counter.habits if counter else None, meter.luck if meter else None
        return outcomes, habits, recorder.lines() if recorder else [], luck

    return in_order(play_chunk, starts, cast.entrants, config.workers)


def _standing(config: EvaluateConfig, journal: Journal, size: int) -> tuple[int, SequentialTest]:
    """The samples that need not be played again, and the sequential test after them."""
    journal.keep(len(journal))
    done = journal.recorded(config.decks())
    if done < len(journal):
        warnings.warn(
            f"{journal.records} lacks games that were played, so they are played again. "
            "To go on without records, resume with records=false.",
            stacklevel=1,
        )
    if not is_finished(config, journal.read()[:done]):
        # A part of a chunk is played again, and stays on disk until the whole one replaces it.
        done -= done % size
    return done, sequential_test(config, journal.read()[:done])


def play_pairing(
    config: EvaluateConfig,
    cast: Cast,
    journal: Journal | None,
    advance: Callable[[int], object],
) -> None:
    """Only process 0 has a journal. `advance` hears of each number of samples done."""
    size = cast.chunk_size
    done, test = current_group().share(
        None if journal is None else _standing(config, journal, size)
    )
    advance(done)
    if test.settled:
        return
    with closing(play_chunks(config, cast, range(done, config.samples, size))) as chunks:
        for outcomes, habits, records, luck in chunks:
            if config.sequential:
                test.add(advantage(outcomes, config.matches is not None))
                outcomes = outcomes[: test.size - done]
            if journal is not None:
                journal.write(done, outcomes, habits, records[: 2 * len(outcomes)], luck)
            done += len(outcomes)
            advance(len(outcomes))
            if test.settled:
                if journal is not None:
                    journal.keep(done)
                return
