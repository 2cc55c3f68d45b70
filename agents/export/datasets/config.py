"""The settings of an export, with their defaults."""

import os
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, model_validator

from agents.evaluation.config import Seconds
from agents.players.outside.program import TIME_LIMIT
from agents.runtime.settings import Count, Settings, Text, Whole
from scopa_env import InputError, RewardLike, Rules, RulesLike, resolve_reward, resolve_rules
from scopa_env.seeds import MAX_SEED

DEFAULT_DEALS = 1000
Episodes = Annotated[Count, Field(le=10**9)]
# Records bring their own rules, against which the reward is checked when they are replayed.
Reward = Annotated[str | dict[str, float], BeforeValidator(lambda given: resolve_reward(given))]


class ExportKeywords(TypedDict, total=False):
    """The keywords of `export_dataset`.

    Attributes:
        numpy: A new folder, for an .npy file of each column.
        minari: A new Minari id, such as "scopa/greedy-v0".
        game: The game to play, by default "scopa". For records, keep only those of this game.
        rules: House rules, such as `{"napola": True}`.
        reward: "points" by default, "win", or weights such as `{"scope": 2}`.
        history: Whether observations include the deal's plays.
        progress: Whether to show a progress bar. It is shown by default.
        deals: For players, how many deals to play. The default is 1,000.
        matches: For players, how many matches to play in place of deals.
        seed: For players, chooses the decks and seeds the players. The default is 0.
        time_limit: For players, the seconds that an outside program has for a move.
        episode: For records, keep only those of a "deal" or of a "match".
    """

    numpy: str | os.PathLike[str] | None
    minari: str | None
    game: str | None
    rules: RulesLike
    reward: RewardLike
    history: bool
    progress: bool
    deals: int | None
    matches: int | None
    seed: int
    time_limit: float
    episode: Literal["deal", "match"] | None


class ExportConfig(Settings):
    """`ExportKeywords`, checked and with their defaults."""

    numpy: Text | None = None
    minari: Text | None = None
    game: str | None = None
    rules: Any = None
    reward: Reward = "points"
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
