"""How strong a learner has become."""

from typing import Any

from agents.evaluation.quick import measure
from agents.evaluation.tables import columns, plus_minus, shares
from agents.exact.measures import exploitability
from agents.exact.size import Size
from agents.lockstep import Decks
from agents.training.config import BASELINES
from agents.training.learner import Learner
from scopa_env import Player
from scopa_env.internal import Pair, load

Strength = dict[str, dict[str, Any]]
# A game with more endings takes too long to measure again and again. scopa_small has 10 million.
_MOST_ENDINGS = 20_000_000


def strength_of(learner: Learner, domain: str) -> Strength:
    config, player = learner.config, learner.player()
    decks = Decks(config.resolved_rules(), config.seed, domain=domain)
    pairings: dict[str, tuple[Player, Player]] = {
        name: (player, load(name, config.game, rules=config.rules)) for name in BASELINES
    }
    # A member of a pool may be slow, so it is measured only once.
    if domain == "evaluation":
        named, members = learner.seats.named, config.named_players()
        pairings |= {name: (player, named[name]) for name in members["opponent"]}
        expert = load("expert", config.game, rules=config.rules)
        for name in members["partner"]:
            pairings[f"expert, beside {name}"] = Pair(player, named[name]), expert
    return {name: measure(decks, config.evaluation_deals, *two) for name, two in pairings.items()}


def selection_score(learner: Learner) -> float:
    """What a sweeper maximises. Choosing by it leaves the last table's decks untouched."""
    config = learner.config
    decks = Decks(config.resolved_rules(), config.seed, domain="selection")
    greedy = load("greedy", config.game, rules=config.rules)
    return float(measure(decks, config.evaluation_deals, learner.player(), greedy)["margin"])


def exact_exploitability(learner: Learner) -> float | None:
    """None, unless the game is small."""
    rules = learner.config.resolved_rules()
    size = Size.of(rules)
    if not size.fits or size.tables * size.endings > _MOST_ENDINGS:
        return None
    return exploitability(learner.player(), rules, progress=False)


def summary(strength: Strength, decks: int, exploitable: float | None) -> str:
    rows = [[name, plus_minus(figures), *shares(figures)] for name, figures in strength.items()]
    lines = [
        f"\nPoints a deal on {decks:,} duplicate decks, 95% intervals:",
        columns([["against", "margin", "wins", "ties", "losses"], *rows]),
    ]
    if exploitable is not None:
        lines.append(f"Exact exploitability: {exploitable:.4f} points a deal")
    return "\n".join(lines)
