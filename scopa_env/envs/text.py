"""The PettingZoo environment in words: prompts are its observations, and replies its actions."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from scopa_env.envs.aec import ScopaEnv
from scopa_env.envs.base import VERSION, fixed_keywords, state_space
from scopa_env.envs.screen import OWN_SEAT
from scopa_env.errors import InputError
from scopa_env.game.cards import Move
from scopa_env.game.position import View, next_touch
from scopa_env.game.rewards import RewardLike
from scopa_env.game.rules import GameLike, RulesLike
from scopa_env.game.text.prompts import PROMPT_VERSION, Prompter
from scopa_env.game.text.replies import MAX_REPLY, BadReply
from scopa_env.pickling import Data

# No table is so crowded that the list of its moves comes near this.
_MAX_PROMPT = 2**24
# The base class plays a seeded random touch in place of this one.
_NO_CARD = -1


class _Prompt(str):
    """A text with a `dtype`, which PettingZoo asks of every observation."""

    dtype = np.dtype(str)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class AnyText(spaces.Text):
    """A `Text` space that allows every character. A sample is a number from 1 to `moves`."""

    moves = 1

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset="0123456789")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, *_: Any, **__: Any) -> str:
        return str(self.np_random.integers(self.moves) + 1)

    def __repr__(self) -> str:
        return f"Text({self.min_length}, {self.max_length})"


@fixed_keywords()
class TextEnv(ScopaEnv):
    """The PettingZoo AEC environment for language models. It is called `scopa_env.text_env`.

    An observation is the agent's `View.prompt`. An action is a whole move: a text that
    `View.parse_move` reads, or a `Move`. The other keywords are those of `scopa_env.env`.

    Args:
        language: That of the prompts: "en" or "it". Replies may be in either.
        prompt_version: The prompts' version.
        illegal: "raise" refuses a reply that chooses no legal move, with the reason in that
            language, and leaves the game as it was. "random" plays a legal move in its place.
        render_seat: Whose hand is shown. By default, only that of the seat to move.

    Raises:
        InputError: If a keyword has a value that it cannot have.
    """

    public_name = "scopa_env.text_env"
    _REBUILT = (*ScopaEnv._REBUILT, "_prompter")

    def __init__(
        self,
        game: GameLike = "scopa",
        *,
        language: str = "en",
        prompt_version: int = PROMPT_VERSION,
        episode: str = "deal",
        reward: RewardLike = "points",
        illegal: str = "raise",
        other_play: bool = False,
        render_mode: str | None = None,
        render_seat: int | str = OWN_SEAT,
        rules: RulesLike = None,
        version: int = VERSION,
    ) -> None:
        super().__init__(
            game,
            episode=episode,
            reward=reward,
            illegal=illegal,
            other_play=other_play,
            render_mode=render_mode,
            render_seat=render_seat,
            rules=rules,
            version=version,
        )
        self._prompter = Prompter.of(language, prompt_version)
        self.metadata["name"] = f"{self.rules.game}_text_v{VERSION}"
        self._set_spaces(
            observation_spaces={agent: AnyText(_MAX_PROMPT) for agent in self.possible_agents},
            action_spaces={agent: AnyText(MAX_REPLY) for agent in self.possible_agents},
            state_space=state_space(),
        )

    def _keywords(self) -> Data:
        keywords = super()._keywords()
        del keywords["observation"], keywords["history"]
        prompter = self._prompter
        return keywords | {"language": prompter.language, "prompt_version": prompter.version}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A `Text` space."""
        return super().observation_space(agent)

    def action_space(self, agent: str) -> Any:
        """A `Text` space. Its `sample()` is the number of a move that is legal at this call."""
        space: Any = super().action_space(agent)
        space.moves = len(self.view(agent).legal_moves) or 1 if self._live else 1
        return space

    def observe(self, agent: str) -> str:  # type: ignore[override]
        """An agent's prompt. Out of turn it lists no moves."""
        view = self.view(agent)
        return _Prompt(self._prompter.write(view, view.seat, view.hand))

    def step(self, action: str | Move | None) -> None:  # type: ignore[override]
        """Make a whole move for `agent_selection`. An agent that has terminated gives None.

        Raises:
            InputError: If the reply chooses no single legal move, under `illegal="raise"`.
        """
        if not self._live:
            self._step_after_the_end(action)
            return
        mover = self.agent_selection
        move = self._read(action, view := self.view(mover))
        while True:
            super().step(_NO_CARD if move is None else next_touch(view, move))
            if (view := self.view(mover)).pending is None:
                return

    def _read(self, action: object, view: View) -> Move | None:
        """The move that an action chooses, or None if a random one is to replace it."""
        try:
            if not isinstance(action, Move):
                return view.parse_move(action)  # type: ignore[arg-type]
            if action not in view.legal_moves:
                raise BadReply(
                    "no_capture" if action.card in view.hand else "not_held", action.card
                )
            return action
        except BadReply as refusal:
            if self._options.illegal == "raise":
                raise InputError(refusal.reason(self._prompter.language)) from None
            if not self._warned:
                warnings.warn(
                    f"Illegal action: {refusal.reason('en')} A random legal move was played "
                    "instead, as it will be from now on without a warning.",
                    stacklevel=3,
                )
            self._warned = True
            return None
