"""The player that the path of an exported ONNX file names."""

import hashlib
import warnings
from pathlib import Path
from typing import Self

import numpy as np

from agents.networks.agent import other_game
from agents.players.onnx.format import FORMAT, inputs_of
from agents.ragged import best_moves, draw_moves, softmax
from scopa_env import InputError, Rules, View, Views, resolve_rules
from scopa_env.arrays import Doubles, Floats, Ints
from scopa_env.pickling import Data
from scopa_env.players import PickledPlayer

# The rules by which a file counts the cards and the plays.
_SIZES = ("seats", "pack", "hand_size", "table_size")


class OnnxPlayer(PickledPlayer):
    """Plays a file that `export_onnx` wrote. `agents.load("bot.onnx", game)` gives one.

    Args:
        content: The file's bytes. A pickle holds them, so it does not need the file.
        path: Where they were read from. It only names the file in errors.
        samples: Whether it draws its moves. By default, it does if the exported player did.

    Attributes:
        path: Where the file was read from.
        rules: The rules that the file was exported for.

    Raises:
        InputError: If the file is damaged, too new or not ours, or onnxruntime is not installed.
    """

    public_name = "agents.players.OnnxPlayer"
    draws_as_stated = True
    batch_size = 16  # A file scores one view at a time, so a search must not ask it of thousands.

    def __init__(self, content: bytes, path: str, samples: bool | None = None) -> None:
        from agents.players.onnx.runtime import open_model

        self._content, self.path, self._warns = content, Path(path), True
        about, self._session = open_model(self.path, content)
        try:
            self.rules = resolve_rules(about["game"], about["rules"])
        except (KeyError, TypeError, ValueError) as error:
            raise FORMAT.refuse(self.path, f"has a damaged header ({error})") from None
        self.draws_randomly = about.get("mixed") is True if samples is None else samples

    @classmethod
    def read(cls, path: Path, rules: Rules) -> Self:
        """The player in a file.

        Raises:
            InputError: If the file cannot be used, or cannot play under these rules.
        """
        with FORMAT.reading(path):
            player = cls(path.read_bytes(), str(path))
        player._require_game(rules)
        return player

    def _require_game(self, rules: Rules) -> None:
        if rules.game != self.rules.game:
            raise other_game(self.path, self.rules.game, rules.game)
        if any(getattr(rules, size) != getattr(self.rules, size) for size in _SIZES):
            raise InputError(
                f"{self.path} was exported for {self.rules}, and cannot play {rules}, which has "
                "other seats or deals other cards. Export its network again for these rules."
            )

    def keywords(self) -> Data:
        return {"content": self._content, "path": str(self.path), "samples": self.draws_randomly}

    def _logits(self, view: View) -> Floats:
        from agents.players.onnx.runtime import cause_of

        inputs = inputs_of(view)
        try:
            logits = np.asarray(self._session.run(["logits"], inputs)[0], np.float32)
        except Exception as error:  # onnxruntime's errors have no common class.
            raise FORMAT.refuse(self.path, f"fails at {view!r} ({cause_of(error)})") from None
        if logits.shape != (len(inputs["legal_moves"]),) or not np.isfinite(logits.max()):
            raise FORMAT.refuse(self.path, f"does not give each move a score at {view!r}")
        return logits

    def move_logits(self, views: Views) -> Doubles:
        views = Views.of(views)
        if views.rules != self.rules:
            self._require_game(views.rules)
            if self._warns:
                self._warns = False
                warnings.warn(
                    f"{self.path} was exported for {self.rules} and is used for {views.rules}. "
                    "It plays legally, but may play badly.",
                    stacklevel=2,
                )
        return np.concatenate([np.empty(0), *map(self._logits, views)])

    def start_sampling(self) -> None:
        self.draws_randomly = True

    def choose_batch(self, views: Views) -> Ints:
        offsets = views.move_list.offsets
        if not self.draws_randomly:
            return best_moves(self.move_logits(views).astype(np.float32), offsets)
        return draw_moves(self.probabilities(views), offsets, np.random.default_rng(self.roll()))

    def probabilities(self, views: Views) -> Doubles:
        views = Views.of(views)
        if not self.draws_randomly:
            return super().probabilities(views)
        return softmax(self.move_logits(views).astype(np.float32), views.move_list.offsets)

    def network_hashes(self) -> list[str]:
        """The SHA-256 of the whole file. What its metadata say of the weights cannot be checked."""
        return [hashlib.sha256(self._content).hexdigest()]
