"""Who meets whom, and the playing of one such pairing.

A pairing's samples are cut into chunks, whose size depends on the players alone, and are stored in
order. So the number of workers and processes cannot change a result.
"""

import itertools
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import (
    Chooser,
    Decks,
    Outcomes,
    PlayedDeals,
    advantage,
    play_duplicate,
)
from agents.evaluation.playing.entrants import Entrant, Team, in_order
from agents.evaluation.playing.journal import Journal
from agents.evaluation.statistics.habits import COUNTED_SAMPLES, HabitCounter, Habits
from agents.evaluation.statistics.intervals import Numbers, SequentialTest
from agents.evaluation.statistics.luck import LuckMeter
from agents.evaluation.statistics.replies import ReplyCounter
from agents.players.members import Members
from agents.runtime.processes import current_group
from scopa_env import Card, DealRecord, Move, Player, Record
from scopa_env.seeds import sub_seed


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two sides that meet. Entrants are given by their places in `config.entrants`.

    Attributes:
        a: The entrant of the first side.
        b: That of the second.
        stem: Names its files, such as "0-1". No newcomer changes it.
        config: The evaluation's settings, with this pairing's own number of decks.
        partner: In cross-play, who sits across from `a`. Otherwise `a` takes both seats.
    """

    a: int
    b: int
    stem: str
    config: EvaluateConfig
    partner: int | None = None

    @property
    def team(self) -> list[int]:
        """The places of the first side's one or two entrants."""
        return [self.a] if self.partner is None else [self.a, self.partner]


def pairings_of(config: EvaluateConfig) -> list[Pairing]:
    """All of an evaluation's pairings, in the order of play.

    They are a round robin, or each player against each reference. Cross-play adds each ordered pair
    of players against each reference.
    """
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
    """The sequential test after these outcomes. Without `config.sequential` it never settles."""
    test = SequentialTest(config.alpha)
    if config.sequential:
        test.add(advantage(outcomes, config.matches is not None))
    return test


def is_finished(config: EvaluateConfig, outcomes: Outcomes) -> bool:
    """Whether a pairing has all its samples, or enough to settle its sequential test."""
    return len(outcomes) >= config.samples or sequential_test(config, outcomes).settled


class Chunk(NamedTuple):
    """The result of some consecutive samples. What was not asked for is None or empty."""

    outcomes: Outcomes
    habits: Habits | None
    records: list[str]
    luck: Numbers | None
    replies: Numbers | None


@dataclass(frozen=True)
class Lineup:
    """The loaded entrants of a pairing. The judge only says what it would have played."""

    a: Team
    b: Team
    judge: Entrant | None

    @property
    def players(self) -> list[Entrant]:
        """The entrants of both sides."""
        return [*self.a.entrants, *self.b.entrants]

    @property
    def entrants(self) -> list[Entrant]:
        """The players, and the judge if there is one."""
        return [*self.players, *filter(None, [self.judge])]

    @property
    def chunk_size(self) -> int:
        """How many samples are played at once."""
        return min(player.batch_size for player in self.players)


class _Recorder:
    """Keeps the deals of `play_duplicate`, to write a game record for each episode.

    A seat is named after the single player that sat there: for a mixture, the member drawn.
    """

    def __init__(
        self, decks: Decks, samples: range, sides: Sequence[Player], levels: Sequence[str]
    ) -> None:
        self._decks, self._levels = decks, [*dict.fromkeys(levels)]
        start = decks.deal(samples)
        views = [start.views(seat) for seat in range(decks.rules.seats)]
        # By player, seat and sample.
        self._names = [
            [[members.names[index] for index in members.at(own)] for own in views]
            for members in (Members("", side) for side in sides)
        ]
        self._deals: dict[tuple[int, bool], list[DealRecord]] = {
            (row, swapped): [] for row in range(len(samples)) for swapped in (False, True)
        }

    def watch(self, deals: PlayedDeals) -> None:
        columns = deals.rows, deals.end.decks, deals.end.history_codes, deals.end.score
        for row, deck, codes, score in zip(*(column.tolist() for column in columns), strict=True):
            deal = DealRecord([*map(Card, deck)], [*map(Move.from_code, codes)], score)
            self._deals[row, deals.swapped].append(deal)

    def lines(self) -> list[str]:
        """The records as lines of JSON: each sample's first half, and then its second."""
        rules, episode = self._decks.rules, "match" if self._decks.match else "deal"
        lines = []
        for (row, swapped), deals in self._deals.items():
            seats = [self._names[seat % 2 ^ swapped][seat][row] for seat in range(rules.seats)]
            lines.append(Record(rules, deals, episode, seats, self._levels).to_json())
        return lines


def play_chunks(config: EvaluateConfig, lineup: Lineup, starts: range) -> Generator[Chunk]:
    """Play samples on all workers of all processes.

    Args:
        config: The pairing's settings.
        lineup: Its entrants.
        starts: Each chunk's first sample. The step is a chunk's size, and the stop ends the last.

    Yields:
        Each chunk, in order and in every process.
    """
    decks, counts_replies = config.decks(), any(own.gives_replies for own in lineup.players)

    def play_chunk(start: int, stop: Event) -> Chunk:
        samples = range(start, min(start + starts.step, starts.stop))
        with ExitStack() as stack:
            instances = [
                stack.enter_context(team.borrow())
                for team in (lineup.a, lineup.b, lineup.judge)
                if team
            ]
            for place, instance in enumerate(instances):
                instance.prepare(sub_seed(config.seed, samples.start, place), stop)
            choosers: list[Chooser] = [instance.player.choose_batch for instance in instances]
            a, b, *judge = choosers
            counter = HabitCounter(len(samples), *judge) if start < COUNTED_SAMPLES else None
            sides, levels = [own.player for own in instances[:2]], lineup.a.levels + lineup.b.levels
            recorder = _Recorder(decks, samples, sides, levels) if config.records else None
            meter = LuckMeter(decks.rules, len(samples), sides) if config.luck else None
            watchers = [watcher.watch for watcher in (recorder, meter) if watcher]
            replies = ReplyCounter(len(samples), sides) if counts_replies else None
            if replies:
                a, b = replies.counting(0, a), replies.counting(1, b)
            outcomes = play_duplicate(decks, samples, a, b, watchers, counter)
            outcomes["seconds"] = [instance.seconds_a_move() for instance in instances[:2]]
        habits, luck = counter.habits if counter else None, meter.luck if meter else None
        records = recorder.lines() if recorder else []
        return Chunk(outcomes, habits, records, luck, replies.counts if replies else None)

    return in_order(play_chunk, starts, lineup.entrants, config.workers)


def _resume_point(
    config: EvaluateConfig, journal: Journal, size: int
) -> tuple[int, SequentialTest]:
    """How many samples need not be played again, and the sequential test after them."""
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
    lineup: Lineup,
    journal: Journal | None,
    advance: Callable[[int], object],
) -> None:
    """Play the samples that a pairing lacks, and store them. Every process must make this call.

    Args:
        config: The pairing's settings.
        lineup: Its entrants.
        journal: Where its samples are stored. Only process 0 has one.
        advance: Is told each number of samples that has been done.

    Raises:
        Failure: If a player fails. The chunks before that are stored.
    """
    size = lineup.chunk_size
    done, test = current_group().share(
        None if journal is None else _resume_point(config, journal, size)
    )
    advance(done)
    if test.settled:
        return
    with closing(play_chunks(config, lineup, range(done, config.samples, size))) as chunks:
        for outcomes, habits, records, luck, replies in chunks:
            if config.sequential:
                test.add(advantage(outcomes, config.matches is not None))
                outcomes = outcomes[: test.size - done]
            if journal is not None:
                journal.write(done, outcomes, habits, records[: 2 * len(outcomes)], luck, replies)
            done += len(outcomes)
            advance(len(outcomes))
            if test.settled:
                if journal is not None:
                    journal.keep(done)
                return
