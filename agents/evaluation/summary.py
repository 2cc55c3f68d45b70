"""From one pairing's outcomes to the figures in results.json."""

from typing import Any

import numpy as np

from agents.evaluation.duplicate import Outcomes
from agents.evaluation.statistics import Numbers, ratio_interval, share_interval
from scopa_env import CATEGORIES, Rules


def categories_in_play(rules: Rules) -> list[str]:
    return [name for name in CATEGORIES if getattr(rules, name, True)]


def leads(outcomes: Outcomes) -> Numbers:
    """[samples, half]: a's points less b's."""
    totals = outcomes["points"].sum(axis=3, dtype=np.int16)
    return np.asarray(totals[:, :, 0] - totals[:, :, 1])


def episodes_won(outcomes: Outcomes) -> Numbers:
    """How many of each sample's two episodes `a` won, a tie counting a half."""
    return np.asarray(1 + np.sign(leads(outcomes)).sum(axis=1, dtype=np.float32) / 2)


def advantage(outcomes: Outcomes, match: bool) -> Numbers:
    """What "stronger" means for each sample: the share of matches above half, or the margin."""
    return episodes_won(outcomes) / 2 - 0.5 if match else np.asarray(leads(outcomes).mean(axis=1))


def _figures(margins: Numbers, deals: Numbers, sequential: bool) -> dict[str, Any]:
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
    margins, deals = leads(outcomes), outcomes["deals"]
    played = deals.sum(axis=1)
    categories = {}
    for name in categories_in_play(rules):
        points = outcomes["points"][..., CATEGORIES.index(name)].sum(axis=1, dtype=np.int32)
        margin, interval = ratio_interval(points[:, 0] - points[:, 1], played, sequential)
        a, b = (points.sum(axis=0) / played.sum()).tolist()
        categories[name] = {"a": a, "b": b, "margin": margin, "margin_ci": interval}
    return {
        "deals": int(deals.max(axis=1).sum()),
        **({"matches": len(outcomes)} if match else {}),
        **_figures(margins, deals, sequential),
        "leading": _figures(margins[:, :1], deals[:, :1], sequential),
        "dealing": _figures(margins[:, 1:], deals[:, 1:], sequential),
        "categories": categories,
    }
