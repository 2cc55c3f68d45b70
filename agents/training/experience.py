"""What an algorithm learns from: `Experience` in NumPy, and batches of it as `Decisions`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from agents.networks.actor_critic import TensorBatch
from agents.networks.custom import as_tensor
from agents.networks.inputs import BY_MOVE, Inputs
from agents.ragged import lambda_returns, moves_of
from scopa_env import InputError, Positions
from scopa_env.arrays import Floats, Ints

Columns = dict[str, NDArray[Any]]
# The column that says where a decision's inputs are in the encoder's buffer.
BUFFERED = "buffer_row"
# The inputs that cost more to compute again than to keep.
_WORTH_KEEPING = ("context", "features", "hidden", "picks", "position_picks")


class Diverged(InputError):
    """A run's numbers have stopped being finite."""

    def __init__(self, what: str = "the network's numbers have") -> None:
        super().__init__(
            f"Training diverged: {what} grown beyond all bounds, and no agent was written. Start "
            "again in another folder, with a lower lr, such as ppo.lr, or with smaller weights on "
            "the losses."
        )

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)


class Experience:
    """The decisions that `Iteration.play` collected, a row for each, as NumPy columns.

    `data[name]` reads a column, and `data[name] = array` adds or replaces one. Floats are stored
    as float32. `len(data)` is the number of rows. The episodes' rows are interleaved, and those
    of one episode are in the order of play.

    Playing gives these columns, and one for every other tensor that the actor returned:

    | column | holds |
    |---|---|
    | `choice` | the index of the move that was made, among the legal moves |
    | `episode` | the episode's number in this call of `play` |
    | `seat` | the seat that chose |
    | `outcome` | the return: the reward that the seat's side got from then on |
    | `margin` | that side's points less the other side's from then on, in that deal |

    Attributes:
        columns: All the columns, by name.
    """

    def __init__(self, games: Positions, columns: Columns, rows: Ints | None = None) -> None:
        """`rows` selects some of the games, which are not copied until they are read."""
        self._games, self._rows, self.columns = games, rows, columns

    @cached_property
    def games(self) -> Positions:
        """The `Positions` before the decisions, one for each row. They include the hidden cards."""
        return self._games if self._rows is None else self._games[self._rows]

    def __len__(self) -> int:
        return len(self._games if self._rows is None else self._rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __setitem__(self, name: str, column: ArrayLike) -> None:
        array = np.asarray(column)
        self.columns[name] = array.astype(np.float32) if array.dtype.kind == "f" else array

    def take(self, rows: Ints) -> "Experience":
        """Select the rows with the given indices, as a new `Experience`."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Experience(self._games, columns, rows if self._rows is None else self._rows[rows])

    @classmethod
    def joined(cls, parts: Sequence["Experience"]) -> "Experience":
        """Concatenate the rows of several parts, which must have the same columns."""
        if len(parts) == 1:
            return parts[0]
        columns = {
            name: np.concatenate([part[name] for part in parts]) for name in parts[0].columns
        }
        return cls(Positions.join(part.games for part in parts), columns)

    def lambda_returns(self, values: Floats, gae_lambda: float) -> Floats:
        """Compute TD(lambda) targets through the decisions of all the learner's seats.

        There is no discount, and a value changes its sign when the next decision is the other
        side's. Subtract `values` to get generalised advantage estimates (Schulman et al., 2016).
        The rows of each episode must still be in the order of play.

        Args:
            values: `[rows]`, the critic's value of each decision for the side that makes it.
            gae_lambda: 1 gives the outcomes, and 0 bootstraps from the next decision's value.

        Returns:
            `[rows]`, the target of each decision, for the side that makes it.
        """
        signs = 1 - 2 * (self["seat"] % 2)
        return lambda_returns(self["episode"], signs, self["outcome"], values, gae_lambda)


class Decisions(TensorBatch):
    """A batch of decisions, as tensors on the run's device. Actors and losses receive one.

    `batch[name]` is a column of the `Experience` as a tensor, and `len(batch)` is the number of
    decisions. While an actor is choosing, only the columns `episode` and `seat` are known.

    Decisions differ in their number of legal moves. A *table* is a tensor of the shape
    `[decisions, width]`, with a row for each decision and a column for each of its legal moves,
    padded on the right. `model.scores(batch)` is one, and `legal` is the mask.
    """

    def __init__(
        self,
        data: Experience,
        counts: Ints,
        send: Callable[[NDArray[Any]], Tensor],
        encode: Callable[[str], Tensor],
        generator: np.random.Generator | None,
    ) -> None:
        """An `Encoder` calls this. Only a batch that is being played has a generator."""
        super().__init__(counts, send, encode)
        self._data, self._generator = data, generator

    def __getitem__(self, name: str) -> Tensor:
        return self._send(self._data[name])

    @property
    def games(self) -> Positions:
        """The `Positions` before the decisions.

        They include the hidden cards, so a policy must read only their `views()`.
        """
        return self._data.games

    def _own_generator(self) -> np.random.Generator:
        if self._generator is None:
            raise InputError(
                "sample and explore work only in play. Elsewhere use torch.multinomial."
            )
        return self._generator

    def chosen(self, table: Tensor, choice: Tensor | None = None) -> Tensor:
        """Pick each row's entry for the move that was made.

        Args:
            table: `[decisions, width]`, such as log-probabilities or Q-values.
            choice: `[decisions]`, the moves to pick. By default, the column `choice`.

        Returns:
            `[decisions]`, the entries. Gradients pass through.
        """
        return table.gather(1, (self["choice"] if choice is None else choice)[:, None])[:, 0]

    def best(self, table: Tensor) -> Tensor:
        """Choose the move with the highest entry in each row.

        Args:
            table: `[decisions, width]`, padded as `model.scores` pads it.

        Returns:
            `[decisions]`, the index of each move.
        """
        # On a CPU, NumPy is several times quicker over short rows.
        rows = table.detach()
        return self._checked(
            rows.numpy().argmax(1) if rows.is_cpu else rows.argmax(1).cpu().numpy()
        )

    def _checked(self, choice: Ints) -> Tensor:
        # Scores that have run away fall below those of the moves that do not exist.
        if (choice >= self._counts).any():
            raise Diverged
        return self._send(choice)

    def sample(self, log_policy: Tensor) -> Tensor:
        """Draw a move from the softmax of each row, with the run's seeded random numbers.

        Args:
            log_policy: `[decisions, width]`, logits or log-probabilities, padded as
                `model.scores` pads them.

        Returns:
            `[decisions]`, the index of each move.

        Raises:
            InputError: If it is called outside the actor of `Iteration.play`.
        """
        # This is the Gumbel-max trick, since `torch.distributions` takes no generator.
        generator = self._own_generator()
        if log_policy.is_cuda:  # The iteration has seeded the GPU's generator too.
            noise = -torch.empty_like(log_policy).exponential_().clamp_(min=1e-30).log_()
            return self.best(log_policy.detach() + noise)
        uniform = generator.random(log_policy.shape[::-1], np.float32).T + np.float32(1e-30)
        logits = log_policy.detach().cpu().numpy()
        return self._checked((logits - np.log(-np.log(uniform))).argmax(1))

    def explore(self, choice: Tensor, epsilon: float) -> Tensor:
        """Replace each choice by a uniformly random legal move, with probability `epsilon`.

        Args:
            choice: `[decisions]`, the index of each move.
            epsilon: The probability, from 0 to 1.

        Returns:
            `[decisions]`, the new choices.

        Raises:
            InputError: If it is called outside the actor of `Iteration.play`.
        """
        draws = self._own_generator().random((2, len(self)), np.float32)
        explores, where = torch.from_numpy(draws).to(choice.device)
        return torch.where(explores < epsilon, (where * self.counts).long(), choice)


class _Buffer:
    """A growing array, which keeps its memory from one iteration to the next."""

    def __init__(self) -> None:
        self.array: NDArray[Any] = np.empty(0)
        self.size = 0

    def append(self, rows: NDArray[Any]) -> None:
        end = self.size + len(rows)
        if end > len(self.array):
            larger = np.empty((2 * end, *rows.shape[1:]), rows.dtype)
            larger[: self.size] = self.array[: self.size].reshape(-1, *rows.shape[1:])
            self.array = larger
        self.array[self.size : end], self.size = rows, end


class Encoder:
    """Turns games into `Decisions`. What it encodes in play, it keeps until the next iteration.

    Attributes:
        features: The feature version.
        device: The PyTorch device that the run trains on.
        threads: The number of threads that this process may use.
        inputs: The names of the inputs that the run's networks are known to read.
        noisy_networks: Those of the run's networks that have layers such as dropout.
    """

    def __init__(self, features: int, device: torch.device, threads: int) -> None:
        self.features, self.device, self.threads = features, device, threads
        self.inputs, self.noisy_networks = set[str](), list[torch.nn.Module]()
        self._send = as_tensor if device.type == "cpu" else self._upload
        self._buffers, self._counts, self._starts = dict[str, _Buffer](), _Buffer(), _Buffer()
        # The rows of earlier iterations, and the moves of this one.
        self._discarded = self._moves = 0

    def start_iteration(self) -> None:
        """Empty the buffers. Older rows are encoded again when they are asked for."""
        self._discarded, self._moves = self._discarded + self._counts.size, 0
        for buffer in (*self._buffers.values(), self._counts, self._starts):
            buffer.size = 0

    def in_play(
        self, games: Positions, columns: Columns, generator: np.random.Generator
    ) -> Decisions:
        """The decisions that are about to be made. It adds BUFFERED to the columns."""
        first, counts = self._counts.size, games.move_list.counts
        self._counts.append(counts)
        self._starts.append(self._moves + games.move_list.offsets[:-1])
        self._moves += len(games.move_list)
        columns[BUFFERED] = self._discarded + first + np.arange(len(games))
        if not first:
            kept = (name for name in _WORTH_KEEPING if name in self.inputs)
            self._buffers = {name: self._buffers.get(name, _Buffer()) for name in kept}
        inputs = Inputs(games, self.features, threads=self.threads)
        for name, buffer in self._buffers.items():
            buffer.append(inputs[name])
        ready = {name: inputs[name] for name in self._buffers}
        return self._batch(Experience(games, columns), counts, ready, generator)

    def decisions(self, data: Experience) -> Decisions:
        """Any rows as a batch: from the buffers if they were played in this iteration."""
        if BUFFERED not in data.columns or (rows := data[BUFFERED] - self._discarded).min() < 0:
            return self._batch(data, data.games.move_counts, {})
        counts = self._counts.array[rows]
        moves = moves_of(self._starts.array[rows], counts)
        ready = {
            name: buffer.array.take(moves if name in BY_MOVE else rows, 0)
            for name, buffer in self._buffers.items()
        }
        return self._batch(data, counts, ready)

    def _batch(
        self,
        data: Experience,
        counts: Ints,
        ready: dict[str, NDArray[Any]],
        generator: np.random.Generator | None = None,
    ) -> Decisions:
        """Inputs that are not `ready` are computed when a network asks for them."""

        def encode(name: str) -> Tensor:
            if name not in ready:
                ready.update(Inputs(data.games, self.features, threads=self.threads).compute(name))
            return self._send(ready[name])

        return Decisions(data, counts, self._send, encode, generator)

    def _upload(self, array: NDArray[Any]) -> Tensor:
        if self.device.type == "cuda":  # Through pinned memory, the CPU need not wait for the GPU.
            return as_tensor(array).pin_memory().to(self.device, non_blocking=True)
        return as_tensor(array).to(self.device)
