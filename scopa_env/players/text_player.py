"""A language model, or any function from prompts to replies, as a player."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.errors import InputError, whole_number
from scopa_env.game.batches import Views
from scopa_env.game.game_batch import MOST_GAMES
from scopa_env.game.text.prompts import PROMPT_VERSION, Prompter
from scopa_env.game.text.replies import BadReply
from scopa_env.pickling import Data
from scopa_env.players.base import PickledPlayer
from scopa_env.seeds import to_key

MOST_RETRIES = 100
_COUNTS = ("replies", "illegal_replies", "random_moves")


class TextPlayer(PickledPlayer):
    """A function from prompts to replies, such as a language model, as a player.

    It is asked with `View.prompt`, and its replies are read by `View.parse_move`. After an illegal
    reply it is asked again, with the reason at the end of the prompt. If that fails too, a random
    legal move is played, drawn from the player's seed. A forced move is made without asking.

    Args:
        fn: Gets a list of prompts, and returns a list of as many replies. A reply of None is
            illegal.
        name: What results and messages call the player.
        language: That of the prompts: "en" or "it".
        retries: How often it is asked again about one move, from 0 to 100.
        batch_size: The most prompts in one call of `fn`.
        prompt_version: The prompts' version.

    Attributes:
        replies: How many replies it has given so far, second tries included.
        illegal_replies: How many of those chose no legal move.
        random_moves: How many moves were drawn at random in the end.

    Raises:
        InputError: If an argument has a value that it cannot have, or later, if `fn` does not give
            one reply for each prompt.
    """

    public_name = "scopa_env.TextPlayer"

    def __init__(
        self,
        fn: Callable[[list[str]], Sequence[str | None]],
        name: str = "text",
        *,
        language: str = "en",
        retries: int = 1,
        batch_size: int = 32,
        prompt_version: int = PROMPT_VERSION,
    ) -> None:
        if not callable(fn):
            raise InputError(
                f"A TextPlayer needs a function from a list of prompts to a list of replies, "
                f"not {fn!r:.80}."
            )
        self._fn, self.name, self._prompter = fn, name, Prompter.of(language, prompt_version)
        self._retries = whole_number("retries", retries, 0, MOST_RETRIES)
        self.batch_size = whole_number("batch_size", batch_size, 1, MOST_GAMES)
        self.replies = self.illegal_replies = self.random_moves = 0

    def keywords(self) -> Data:
        prompts = {"language": self._prompter.language, "prompt_version": self._prompter.version}
        asking = {"retries": self._retries, "batch_size": self.batch_size}
        return {"fn": self._fn, "name": self.name} | prompts | asking

    def to_data(self) -> Data:
        return super().to_data() | {name: getattr(self, name) for name in _COUNTS}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        player = super().from_data(data, version)
        vars(player).update({name: data[name] for name in _COUNTS})
        return player

    def choose_batch(self, views: Views) -> Ints:
        views, prompter = Views.of(views), self._prompter
        choices = kernels.choose_random(views.raw, to_key(self.roll()))
        free = {row: views[row] for row in np.flatnonzero(views.move_counts > 1).tolist()}
        prompts = {row: prompter.write(view, view.seat, view.hand) for row, view in free.items()}
        unanswered = prompts
        for _ in range(1 + self._retries):
            asked, unanswered = unanswered, {}
            for row, reply in zip(asked, self._ask([*asked.values()]), strict=True):
                try:
                    choices[row] = free[row].index_of(free[row].parse_move(reply))
                except BadReply as refusal:
                    reason = refusal.reason(prompter.language)
                    unanswered[row] = prompter.ask_again(prompts[row], reason)
            self.replies += len(asked)
            self.illegal_replies += len(unanswered)
        self.random_moves += len(unanswered)
        return choices

    def _ask(self, prompts: list[str]) -> list[str]:
        replies: list[str] = []
        for start in range(0, len(prompts), self.batch_size):
            size = len(batch := prompts[start : start + self.batch_size])
            answer: object = self._fn(batch)
            is_list = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping)
            given = [*answer] if is_list else []  # type: ignore[misc]
            if len(given) != size or not all(isinstance(reply, str | None) for reply in given):
                raise InputError(
                    f"{self.name}'s function must give a list with one text for each of its "
                    f"{size} prompts, not {answer!r:.120}."
                )
            replies += [reply or "" for reply in given]
        return replies
