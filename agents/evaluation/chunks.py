"""Play a pairing's samples in chunks, with their records if those are kept."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Event

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes, play_duplicate
from agents.evaluation.entrants import Entrant, Team
from agents.evaluation.habits import COUNTED_SAMPLES, Counter, Habits
from agents.evaluation.luck import LuckMeter
from agents.evaluation.statistics import Numbers
from agents.evaluation.workers import in_order
from agents.lockstep import Decks
from scopa_env import Card, DealRecord, Record
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of
from scopa_env.game.cards import unpack_move
from scopa_env.game.rules import decks_of
from scopa_env.seeds import sub_seed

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
    def __init__(self, decks: Decks, samples: range, a: Team, b: Team) -> None:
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
        levels = {level: None for team in self._entrants for level in team.levels}
        lines = []
        for (_, swapped), deals in self._deals.items():
            sides = [self._entrants[side ^ swapped].member_names for side in range(2)]
            seats = [sides[side_of(seat)][0 if seat < 2 else -1] for seat in range(rules.seats)]
            lines.append(Record(rules, deals, episode, seats, [*levels]).to_json())
        return lines


def play_chunks(config: EvaluateConfig, cast: Cast, starts: range) -> Generator[Chunk]:
    """The chunks from each of `starts` to the next, in order and in every process."""
    decks = config.decks()

    def play_chunk(start: int, stop: Event) -> Chunk:
        samples = range(start, min(start + starts.step, starts.stop))
        recorder = _Recorder(decks, samples, cast.a, cast.b) if config.records else None
        with ExitStack() as stack:
            sides = [stack.enter_context(one.side()) for one in (cast.a, cast.b, cast.judge) if one]
            for place, side in enumerate(sides):
                side.prepare(sub_seed(config.seed, samples.start, place), stop)
            a, b, *judge = (side.player.choose_batch for side in sides)
            counter = Counter(len(samples), *judge) if start < COUNTED_SAMPLES else None
            members = [side.members for side in sides[:2]]
            meter = LuckMeter(decks, samples, members) if config.luck else None

            def watch(games: Games, swapped: bool) -> None:
                for watcher in (recorder, meter):
                    if watcher is not None:
                        watcher.watch(games, swapped)

            outcomes = play_duplicate(decks, samples, a, b, watch, counter)
            outcomes["seconds"] = [side.seconds_a_move() for side in sides[:2]]
        habits, luck = counter.habits if counter else None, meter.luck if meter else None
        return outcomes, habits, recorder.lines() if recorder else [], luck

    return in_order(play_chunk, starts, cast.entrants, config.workers)
