"""`solve` and the player `nash`: equilibria by CFR, kept in the user's cache folder."""

import hashlib
import itertools
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real
from pathlib import Path
from statistics import fmean

import numpy as np
from filelock import FileLock
from threadpoolctl import threadpool_limits

from agents.exact.passes import average_reaches, exploitability_in, in_proportion, leaders_margin
from agents.exact.strategies import (
    ONE_SEAT_ONLY,
    Advance,
    Lookup,
    LookupLike,
    TabularPlayer,
    for_one_deal,
    lookup_of,
    progress_bar,
)
from agents.exact.tree import Subgame, Subgames, solvable_rules
from agents.runtime.formats import Format, Tensors
from agents.runtime.terminal import stopping_like_ctrl_c
from scopa_env import InputError, Rules, RulesLike
from scopa_env.arrays import Doubles
from scopa_env.errors import whole_number
from scopa_env.files import personal_cache
from scopa_env.pickling import Data
from scopa_env.players import PlayerName

GAP = 1e-3
ITERATIONS = 10_000
MAX_ITERATIONS = 10**8
# Measuring the gap costs about as much as two iterations.
_LOOK_EVERY = 10
_FORMAT = Format("equilibrium", 1, "Delete it.")
# The names of a `Lookup`'s arrays in that format.
_TENSORS = ("keys", "starts", "chances")


class Equilibrium(TabularPlayer):
    """The player that `solve` gives: an approximate Nash equilibrium.

    Attributes:
        value: The leading side's margin in self-play, in points a deal.
        gap: Its exploitability, in points a deal.
    """

    public_name = "agents.exact.Equilibrium"

    def __init__(self, rules: Rules, lookup: LookupLike, value: float, gap: float) -> None:
        super().__init__("nash", rules, lookup)
        self.value, self.gap = value, gap

    def keywords(self) -> Data:
        table = {"rules": self.rules, "lookup": tuple(self.lookup)}
        return table | {"value": self.value, "gap": self.gap}

    def __str__(self) -> str:
        text = (
            f"{self.rules}: {self.value:+.3f} points a deal for the leading side, "
            f"with a gap of {self.gap:.2g} left."
        )
        if self.rules.seats > 2:
            text += f" CFR promises no equilibrium for partnerships. {ONE_SEAT_ONLY}"
        return text


def solve(
    game: str | Rules,
    *,
    rules: RulesLike = None,
    gap: float = GAP,
    iterations: int = ITERATIONS,
    cache: bool = True,
    progress: bool = True,
) -> Equilibrium:
    """Approximate a small game's Nash equilibrium with predictive CFR+.

    With four seats CFR promises no equilibrium, and the gap covers only one seat's deviations, not
    those of a pair together.

    Args:
        game: The name of a small game, or whole `Rules`.
        rules: House rules, with a game's name.
        gap: The exploitability at which to stop, in points a deal.
        iterations: The most iterations in each subgame. If they end first, there is a warning.
        cache: Whether to read and keep the solution in the user's cache folder.
        progress: Whether to show a bar and print the result.

    Returns:
        The least exploitable player that was found, with its `value` and its `gap`.

    Raises:
        InputError: If the game is too large, or an argument is wrong.
    """
    resolved = solvable_rules(game, rules)
    if isinstance(gap, bool) or not isinstance(gap, Real) or not 0 <= float(gap) < math.inf:
        raise InputError(f"gap is in points a deal, 0 or more, such as 0.001, not {gap!r}.")
    iterations = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    solution = (_cached if cache else _solved)(resolved, float(gap), iterations, progress)
    if progress:
        print(solution)
    return solution


def load_nash(argument: str | None, rules: Rules) -> Equilibrium:
    """The entry point of the player `nash`, which is `solve` at its defaults."""
    PlayerName.of("nash", argument).refuse_argument()
    return _cached(solvable_rules(rules, None), GAP, ITERATIONS, True)


def _cached(rules: Rules, gap: float, iterations: int, progress: bool) -> Equilibrium:
    """The stored solution. If there is none that can be read, the game is solved and stored."""
    question = f"{for_one_deal(rules)}, gap={gap}, iterations={iterations}"
    stem = f"{rules.game}-{hashlib.sha256(question.encode()).hexdigest()[:16]}"
    path = personal_cache() / "equilibria" / f"{stem}.safetensors"
    with suppress(InputError):
        return _warned(_read(path, question, rules), gap, iterations)
    solution = _solved(rules, gap, iterations, progress)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            _write(path, question, solution)
    except OSError as error:
        warnings.warn(
            f"The solution cannot be kept in {path.parent} ({error.strerror}). "
            "Set XDG_CACHE_HOME to a folder that can be written.",
            stacklevel=1,
        )
    return solution


def _checksum(lookup: Lookup) -> str:
    digest = hashlib.sha256()
    for array in lookup:
        digest.update(array.data)
    return digest.hexdigest()


def _write(path: Path, question: str, solution: Equilibrium) -> None:
    header = {"question": question, "value": solution.value, "gap": solution.gap}
    tensors: Tensors = dict(zip(_TENSORS, solution.lookup, strict=True))
    _FORMAT.write(path, header | {"sha256": _checksum(solution.lookup)}, tensors)


def _read(path: Path, question: str, rules: Rules) -> Equilibrium:
    header, tensors = _FORMAT.read(path)
    with suppress(KeyError, TypeError, ValueError):
        lookup = Lookup(*(tensors[name] for name in _TENSORS))
        if header["question"] == question and header["sha256"] == _checksum(lookup):
            return Equilibrium(rules, lookup, float(header["value"]), float(header["gap"]))
    raise _FORMAT.refuse(path, "is damaged")


def _solved(rules: Rules, gap: float, iterations: int, progress: bool) -> Equilibrium:
    subgames, values, gaps = Subgames(rules), [], []

    def strategies(advance: Advance) -> Iterator[tuple[Subgame, Doubles]]:
        for index in range(len(subgames)):
            strategy, left = _solve_subgame(subgame := subgames[index], gap, iterations, advance)
            values.append(leaders_margin(subgame, strategy))
            gaps.append(left)
            yield subgame, strategy

    with (
        stopping_like_ctrl_c(),
        threadpool_limits(1, "blas"),
        progress_bar(f"Solving {rules.game}", len(subgames), progress) as advance,
    ):
        lookup = lookup_of(strategies(advance))
    return _warned(Equilibrium(rules, lookup, fmean(values), fmean(gaps)), gap, iterations)


def _solve_subgame(
    subgame: Subgame, gap: float, iterations: int, advance: Advance
) -> tuple[Doubles, float]:
    """The least exploitable average strategy that was seen, and its exploitability."""
    best, least, done = np.empty(0), math.inf, 0.0
    for number, weights in enumerate(
        itertools.islice(average_reaches(subgame.tree), iterations), 1
    ):
        if number % _LOOK_EVERY and number < iterations:
            continue
        strategy = in_proportion(subgame.tree, weights)
        if (left := exploitability_in(subgame, strategy)) < least:
            best, least = strategy, left
        if least <= gap:
            break
        # The gap falls about as the square of the iterations.
        share = max(number / iterations, math.sqrt(gap / least))
        advance(share - done)
        done = share
    advance(1 - done)
    return best, least


def _warned(solution: Equilibrium, gap: float, iterations: int) -> Equilibrium:
    if solution.gap > gap > 0:
        warnings.warn(
            f"After {iterations:,} iterations the gap is still {solution.gap:.2g}, above {gap:g}. "
            "agents.solve takes more iterations.",
            stacklevel=1,
        )
    return solution
