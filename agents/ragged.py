"""Arithmetic over each game's own moves, in one flat list of all moves."""

import numpy as np

from scopa_env.engine.compiling.arrays import Doubles, Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, kernel

# Moves with equal features score equally but for rounding, which varies with the batch and the
# library. Scores this close count as a tie, and the first move wins it.
TIE = 1e-4


@allocating_kernel
def best_moves(scores: Floats, offsets: Ints) -> Ints:
    """The index of each game's highest score."""
    choices = np.zeros(len(offsets) - 1, np.int64)
    for game in range(len(choices)):
        best = -np.inf
        for move in range(offsets[game], offsets[game + 1]):
            best = max(best, scores[move])
        while scores[offsets[game] + choices[game]] < best - TIE:
            choices[game] += 1
    return choices


@kernel
def add_and_rectify(rows: Floats, extra: Floats, offsets: Ints) -> None:
    """Add each game's row of `extra` to the rows of its moves, and zero what is negative."""
    for game in range(len(extra)):
        addend = extra[game]
        for move in range(offsets[game], offsets[game + 1]):
            row = rows[move]
            for place in range(len(addend)):
                row[place] = max(row[place] + addend[place], np.float32(0))


@allocating_kernel
def gated(rows: Floats, gates: Floats, offsets: Ints) -> Floats:
    """The rows of each game's moves, times one plus that game's row of `gates`."""
    result = np.empty_like(rows)
    for game in range(len(gates)):
        gate = gates[game]
        for move in range(offsets[game], offsets[game + 1]):
            row, scaled = rows[move], result[move]
            for place in range(len(gate)):
                scaled[place] = row[place] * (np.float32(1) + gate[place])
    return result


@allocating_kernel
def log_softmax(scores: Floats, offsets: Ints) -> Floats:
    result = np.empty_like(scores)
    for game in range(len(offsets) - 1):
        moves = range(offsets[game], offsets[game + 1])
        best, total = -np.inf, 0.0
        for move in moves:
            best = max(best, scores[move])
        for move in moves:
            total += np.exp(scores[move] - best)
        for move in moves:
            result[move] = scores[move] - best - np.log(total)
    return result


def softmax(scores: Floats, offsets: Ints) -> Doubles:
    chances = np.exp(log_softmax(scores, offsets), dtype=np.float64)
    # In single precision they would miss a sum of 1 by 1e-7.
    chances /= np.repeat(np.add.reduceat(chances, offsets[:-1]), np.diff(offsets))
    return chances


def draw_moves(chances: Doubles, offsets: Ints, generator: np.random.Generator) -> Ints:
    """The index of a move drawn in each game. One without a chance is never drawn."""
    below = np.concatenate([[0], np.cumsum(chances)])
    starts, ends = below[offsets[:-1]], below[offsets[1:]]
    marks = np.minimum(generator.uniform(starts, ends), np.nextafter(ends, 0))
    return np.asarray(np.searchsorted(below, marks, side="right") - 1 - offsets[:-1])


@allocating_kernel
def moves_at(chances: Doubles, offsets: Ints, marks: Doubles) -> Ints:
    """The index of the move at which each game's summed chances pass its mark, from 0 to 1."""
    choices = np.zeros(len(marks), np.int64)
    for game in range(len(marks)):
        move, rest = offsets[game], marks[game] - chances[offsets[game]]
        while rest > 0 and move + 1 < offsets[game + 1]:
            move += 1
            rest -= chances[move]
        choices[game] = move - offsets[game]
    return choices


def without_unlikely(chances: Doubles, offsets: Ints, unlikely: float) -> Doubles:
    """The chances without the unlikely moves. A position keeps its likeliest in any case."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    least = np.minimum(np.maximum.reduceat(chances, starts), unlikely)
    kept = chances * (chances >= least.repeat(sizes))
    return np.asarray(kept / np.add.reduceat(kept, starts).repeat(sizes))
