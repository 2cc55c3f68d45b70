"""The settings of an evaluation, with their defaults."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from agents.exact.size import Size
from agents.jobs.settings import Count, GameSettings, Positive, Text, Whole
from agents.lockstep import Decks
from agents.outside.program import START_LIMIT, TIME_LIMIT
from scopa_env import InputError

DEFAULT_DEALS = 1000
# An interval needs two samples.
Samples = Annotated[Whole, Field(ge=2, le=10**8)]
Seconds = Annotated[Positive, Field(le=86_400)]


class EvaluateConfig(GameSettings):
    rivals = ("deals", "matches")

    players: Annotated[list[Text], Field(min_length=2, max_length=64)] = ["greedy", "random"]
    deals: Samples | None = None
    matches: Samples | None = None
    sequential: bool = False
    alpha: Annotated[float, Field(gt=0, le=0.2)] = 0.05
    records: bool = False
    exploitability: bool = True
    workers: Annotated[Count, Field(le=1024)] | None = None
    time_limit: Seconds = TIME_LIMIT
    start_limit: Seconds = START_LIMIT

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.deals is not None and self.matches is not None:
            raise InputError("Give deals= or matches=, not both.")
        if self.sequential and len(self.players) != 2:
            raise InputError("sequential=true compares two players. Name just two, or drop it.")
        return self

    @property
    def samples(self) -> int:
        return self.matches or self.deals or DEFAULT_DEALS

    @property
    def wants_exploitability(self) -> bool:
        return self.exploitability and Size.of(self.resolved_rules()).fits

    def decks(self) -> Decks:
        return Decks(self.resolved_rules(), self.seed, self.matches is not None)
