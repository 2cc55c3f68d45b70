"""The figures of one pairing: from its outcomes, or measured on the spot with no files."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from agents.evaluation.duplicate import Decks, Outcomes, leads, play_duplicate
from agents.evaluation.statistics.intervals import Numbers, ratio_interval, share_interval
from scopa_env import CATEGORIES, Player, Rules
from scopa_env.seeds import sub_seed


def _categories_in_play(rules: Rules) -> list[str]:
    return [name for name in CATEGORIES if getattr(rules, name, True)]


def _margin_and_shares(margins: Numbers, deals: Numbers, sequential: bool) -> dict[str, Any]:
    """Both arrays are `[samples, halves]`."""
    margin, interval = ratio_interval(margins.sum(axis=1), deals.sum(axis=1), sequential)
    return {
        "margin": margin,
        "margin_ci": interval,
        "wins": float((margins > 0).mean()),
        "ties": float((margins == 0).mean()),
        "losses": float((margins < 0).mean()),
        "wins_ci": share_interval((margins > 0).mean(axis=1), sequential),
    }


def summarise(
    outcomes: Outcomes, rules: Rules, match: bool = False, sequential: bool = False
) -> dict[str, Any]:
    """The figures of a pairing, as results.json has them under "pairings".

    Args:
        outcomes: What `play_duplicate` gave, for at least two samples.
        rules: The rules under which they were played.
        match: Whether the episodes were matches.
        sequential: Whether a sequential test chose when to stop.

    Returns:
        The "margin" of `a` in points a deal with its 95% interval "margin_ci", and its shares of
        "wins", "ties" and "losses". Also the same by side, and the margins by category.
    """
    margins, deals = leads(outcomes), outcomes["deals"]
    played = deals.sum(axis=1)
    categories = {}
    for name in _categories_in_play(rules):
        points = outcomes["points"][..., CATEGORIES.index(name)].sum(axis=1, dtype=np.int32)
        margin, interval = ratio_interval(points[:, 0] - points[:, 1], played, sequential)
        a, b = (points.sum(axis=0) / played.sum()).tolist()
        categories[name] = {"a": a, "b": b, "margin": margin, "margin_ci": interval}
    return {
        "deals": int(deals.max(axis=1).sum()),
        **({"matches": len(outcomes)} if match else {}),
        **_margin_and_shares(margins, deals, sequential),
        "leading": _margin_and_shares(margins[:, :1], deals[:, :1], sequential),
        "dealing": _margin_and_shares(margins[:, 1:], deals[:, 1:], sequential),
        "categories": categories,
    }


def measure(decks: Decks, samples: int, a: Player, b: Player) -> dict[str, Any]:
    """Play `a` against `b` on duplicate deals, in this thread. Both are reseeded first.

    Args:
        decks: The series of episodes.
        samples: How many of them to play, each twice.
        a: The player whose margin is measured.
        b: Its opponent.

    Returns:
        The figures of `summarise`.
    """
    size = min(a.batch_size, b.batch_size)
    for place, player in enumerate((a, b)):
        player.reseed(sub_seed(decks.seed, place))
    with threadpool_limits(1, "blas"):
        parts = [
            play_duplicate(decks, range(samples)[start:][:size], a.choose_batch, b.choose_batch)
            for start in range(0, samples, size)
        ]
    return summarise(np.concatenate(parts), decks.rules, decks.match)
