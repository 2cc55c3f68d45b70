"""The settings of an export, with their defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from agents.evaluation.config import Seconds
from agents.players.outside.program import TIME_LIMIT
from agents.runtime.settings import Count, Settings, Text, Whole
from scopa_env import InputError, Rules, resolve_rules
from scopa_env.seeds import MAX_SEED

DEFAULT_DEALS = 1000
Episodes = Annotated[Count, Field(le=10**9)]


class ExportConfig(Settings):
    numpy: Text | None = None
    minari: Text | None = None
    game: str | None = None
    rules: Any = None
    reward: Literal["points", "win"] = "points"
    history: bool = False
    progress: bool = True

    # For players.
    deals: Episodes | None = None
    matches: Episodes | None = None
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    time_limit: Seconds = TIME_LIMIT

    # For records.
    episode: Literal["deal", "match"] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.numpy is None) == (self.minari is None):
            raise InputError("Give one place to write to: a folder as numpy, or an id as minari.")
        if self.deals is not None and self.matches is not None:
            raise InputError("Give deals or matches, not both.")
        self.resolved_rules()
        return self

    def resolved_rules(self) -> Rules:
        usual = self.rules.game if isinstance(self.rules, Rules) else "scopa"
        return resolve_rules(usual if self.game is None else self.game, self.rules)
