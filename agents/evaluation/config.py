"""The settings of an evaluation, with their defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from agents.evaluation.suites import SUITES, Suite
from agents.exact.size import Size
from agents.lockstep import Decks
from agents.players.outside.program import START_LIMIT, TIME_LIMIT
from agents.runtime.markup import check_labels
from agents.runtime.settings import Count, GameSettings, Idle, Positive, Text, Whole
from scopa_env import InputError, resolve_rules
from scopa_env.errors import one_of

DEFAULT_DEALS = 1000
# Of the ratings, unless it is absent; and what cross-play meets, unless `against` is given.
ANCHOR = "greedy"
# Whose moves the players' are compared with, unless `agreement` is given.
JUDGE = "expert"
_MOST_IN_ROUND_ROBIN, _MOST_PLAYERS, _MOST_PAIRINGS = 64, 1000, 4096
# An interval needs two samples.
Samples = Annotated[Whole, Field(ge=2, le=10**8)]
Seconds = Annotated[Positive, Field(le=86_400)]
Listed = BeforeValidator(lambda value: list(value) if isinstance(value, tuple) else value)


class EvaluateConfig(GameSettings):
    rivals = ("deals", "matches")

    players: list[Text] = ["greedy", "random"]
    against: Annotated[list[Text], Field(min_length=1)] | None = None
    crossplay: bool = False
    names: Annotated[list[str], Listed] | None = None
    benchmark: str | None = None
    deals: Samples | None = None
    matches: Samples | None = None
    sequential: bool = False
    alpha: Annotated[float, Field(gt=0, le=0.2)] = 0.05
    luck: bool = False
    records: bool = False
    agreement: Text | None = JUDGE
    exploitability: bool = True
    workers: Annotated[Count, Field(le=1024)] | None = None
    time_limit: Seconds = TIME_LIMIT
    start_limit: Seconds = START_LIMIT

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        if values.get("benchmark") is not None:
            return _with_suite(values)
        if values.get("crossplay") is True and values.get("against") is None:
            return {**values, "against": [ANCHOR]}
        return values

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for wrong, message in self._rules_of_designs():
            if wrong:
                raise InputError(message)
        if self.names is not None:
            only_players = len(self.names) <= len(self.players)
            check_labels(self.names, self.players if only_players else self.entrants, "names=")
        return self

    def idle(self) -> list[Idle]:
        return [("alpha", not self.sequential, "it is the error rate of sequential=true")]

    def _rules_of_designs(self) -> list[tuple[object, str]]:
        players, rules = len(self.players), self.resolved_rules()
        pairings = players ** (1 + self.crossplay) * len(self.against or ())
        return [
            (self.deals and self.matches, "Give deals= or matches=, not both."),
            (not players, "players= is empty. Name a player."),
            (
                not self.against and players < 2,
                "A round robin needs at least 2 players. Name another, or give against=.",
            ),
            (
                not self.against and players > _MOST_IN_ROUND_ROBIN,
                f"A round robin takes up to {_MOST_IN_ROUND_ROBIN} players, and these are "
                f"{players}. Name fewer, or give against=[{ANCHOR}].",
            ),
            (
                players > _MOST_PLAYERS or pairings > _MOST_PAIRINGS,
                f"That is {players:,} players in {pairings:,} pairings, and the limits are "
                f"{_MOST_PLAYERS:,} and {_MOST_PAIRINGS:,}. Name fewer players or references.",
            ),
            (
                self.crossplay and rules.seats == 2,
                f"Cross-play swaps partners, and {rules} has two seats. "
                "Drop crossplay=, or give game=scopone.",
            ),
            (
                self.crossplay and players < 2,
                "Cross-play needs at least 2 players to pair up. Name another, or drop crossplay=.",
            ),
            (
                self.sequential and len(self.entrants) != 2,
                "sequential=true compares two players. Name just two, or drop it.",
            ),
        ]

    @property
    def entrants(self) -> list[str]:
        """The players, and then the references."""
        return [*self.players, *(self.against or ())]

    @property
    def labels(self) -> list[str]:
        names = self.names or []
        return [*names, *self.entrants[len(names) :]]

    @property
    def suite(self) -> Suite | None:
        return SUITES[self.benchmark] if self.benchmark else None

    @property
    def samples(self) -> int:
        return self.matches or self.deals or DEFAULT_DEALS

    @property
    def wants_exploitability(self) -> bool:
        return self.exploitability and Size.of(self.resolved_rules()).fits

    def decks(self) -> Decks:
        return Decks(self.resolved_rules(), self.seed, self.matches is not None)


def _with_suite(values: Mapping[str, Any]) -> dict[str, Any]:
    name = one_of("benchmark", values["benchmark"], list(SUITES))
    decks = SUITES[name].decks(resolve_rules(values.get("game", "scopa"), None).game)
    fixed = {"against": list(decks), "seed": SUITES[name].seed, "deals": max(decks.values())}
    fixed |= {"rules": {}, "matches": None, "sequential": False, "crossplay": False}
    for key, value in fixed.items():
        if values.get(key) not in (None, value):
            raise InputError(
                f"Benchmark {name} fixes {key}, so that its figures can be compared. "
                f"Drop {key}, or drop the benchmark and choose your own against=."
            )
    if "players" not in values:
        raise InputError(f"Name the players to put through benchmark {name}, as in players=[mine].")
    return {**values, **fixed, "benchmark": name}
