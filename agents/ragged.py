"""Arithmetic over ragged arrays: flat lists with a varying number of moves for each game.

Game `i` has the entries from `offsets[i]` up to `offsets[i + 1]`.
"""

import numpy as np

from scopa_env.arrays import Doubles, Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel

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


@allocating_kernel
def log_softmax(scores: Floats, offsets: Ints) -> Floats:
    """The log-probabilities of each game's moves, from their logits."""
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
    """The probabilities of each game's moves, from their logits."""
    probabilities = np.exp(log_softmax(scores, offsets), dtype=np.float64)
    # In single precision they would miss a sum of 1 by 1e-7.
    probabilities /= np.repeat(np.add.reduceat(probabilities, offsets[:-1]), np.diff(offsets))
    return probabilities


def draw_moves(probabilities: Doubles, offsets: Ints, generator: np.random.Generator) -> Ints:
    """The index of a move drawn in each game. One of probability 0 is never drawn."""
    below = np.concatenate([[0], np.cumsum(probabilities)])
    starts, ends = below[offsets[:-1]], below[offsets[1:]]
    marks = np.minimum(generator.uniform(starts, ends), np.nextafter(ends, 0))
    return np.asarray(np.searchsorted(below, marks, side="right") - 1 - offsets[:-1])


@allocating_kernel
def moves_at(probabilities: Doubles, offsets: Ints, marks: Doubles) -> Ints:
    """The index of the move at which each game's cumulative probability passes its mark."""
    choices = np.zeros(len(marks), np.int64)
    for game in range(len(marks)):
        move, rest = offsets[game], marks[game] - probabilities[offsets[game]]
        while rest > 0 and move + 1 < offsets[game + 1]:
            move += 1
            rest -= probabilities[move]
        choices[game] = move - offsets[game]
    return choices


def without_unlikely(probabilities: Doubles, offsets: Ints, unlikely: float) -> Doubles:
    """The probabilities without the unlikely moves. A game always keeps its likeliest."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    least = np.minimum(np.maximum.reduceat(probabilities, starts), unlikely)
    kept = probabilities * (probabilities >= least.repeat(sizes))
    return np.asarray(kept / np.add.reduceat(kept, starts).repeat(sizes))


@allocating_kernel
def moves_of(starts: Ints, counts: Ints) -> Ints:
    """The indices in a flat list of all the moves of the games with these starts and counts."""
    moves, filled = np.empty(counts.sum(), np.int64), 0
    for game in range(len(counts)):
        for slot in range(counts[game]):
            moves[filled + slot] = starts[game] + slot
        filled += counts[game]
    return moves


@allocating_kernel
def owners_and_places(counts: Ints) -> tuple[Ints, Ints]:
    """Each move's game, and its index in a flattened `[most moves, games]` table."""
    owners, places, move = np.empty(counts.sum(), np.int64), np.empty(counts.sum(), np.int64), 0
    for game in range(len(counts)):
        for slot in range(counts[game]):
            owners[move], places[move] = game, slot * len(counts) + game
            move += 1
    return owners, places


@allocating_kernel
def lambda_returns(
    episodes: Ints, signs: Ints, outcomes: Floats, values: Floats, gae_lambda: float
) -> Floats:
    """A target is the outcome, corrected by how far the later values are from their outcomes."""
    targets = np.empty(len(outcomes), np.float32)
    corrections = np.zeros(episodes.max() + 1)  # for side 0
    for row in range(len(outcomes) - 1, -1, -1):
        episode = episodes[row]
        targets[row] = outcomes[row] + signs[row] * corrections[episode]
        error = signs[row] * (values[row] - outcomes[row])
        corrections[episode] += (1 - gae_lambda) * (error - corrections[episode])
    return targets
