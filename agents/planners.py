"""The players that plan: the second `hard` and `master`, and `responder:NAME`."""

from collections.abc import Iterable
from dataclasses import replace

from agents.levels import (
    MAX_WORLDS,
    Hard,
    has_usual_sizes,
    load_hard,
    load_master,
    shipped,
    split_count,
)
from agents.neural.agent import Agent
from agents.neural.player import player_of, read_standard_agent, weights_of
from agents.neural.scoring import ScoringPlayer
from agents.neural.sparse.network import has_rounds
from agents.neural.sparse_player import SparsePlayer
from agents.search.model import Model
from agents.search.planning.plan import Models, Plan
from agents.search.planning.planner import Planner
from agents.search.planning.styles import GreedyModel, Style
from agents.search.player_model import PlayerModel
from agents.search.searcher import Searcher
from agents.search.stakes import Stakes, stakes_of
from scopa_env import GAMES, InputError, Player, Rules, View
from scopa_env.internal import (
    Levels,
    count_argument,
    load_single,
    names_in,
    numbered_levels,
    split_inner,
    split_name,
)

# The chance of each style in `_models`. A partner is expected to be one of us.
_OPPONENTS, _PARTNER = (0.4, 0.2, 0.2, 0.15, 0.05), (0.65, 0.25, 0.05, 0.04, 0.01)
_HARD = {
    2: Plan(tree_worlds=300, unlikely_reply=0.15, near_prior=0, read_closely_from=12),
    4: Plan(),
}
_MASTER = {
    2: replace(_HARD[2], tree_worlds=600, unlikely_reply=0.1, foresee_closely=True),
    4: Plan(play_from=32, solve_from=16, read_closely_from=16),
}
# A known player's own move is certain, but for this: no sequence of plays may have a chance of 0.
_SURPRISES = 1e-9


class HardPlanner(Planner):
    batch_size = 16

    @property
    def weights_hashes(self) -> list[str]:
        styles = (style.closely() for style in self.models.opponents)
        models = self.models.prior, self.models.quick, *(style.model for style in styles)
        players = (one.player if isinstance(one, PlayerModel) else one for one in models)
        return list(dict.fromkeys(weights_of(*players)))


class MasterPlanner(HardPlanner):
    batch_size = 2

    def _stakes(self, view: View) -> Stakes:
        return stakes_of(view, self.models.prior.match_odds)


def _models(prior: Model, quick: Model, reader: Model | None = None) -> Models:
    greedy = GreedyModel()
    opponents, partner = (
        (
            Style(quick, strong, temperature=0.5, slips=0.02, reader=reader),
            Style(quick, sound, temperature=1.5, slips=0.05, reader=prior),
            Style(quick, loose, temperature=4, slips=0.05),
            Style(greedy, grabbing, temperature=1, slips=0.03),
            Style(greedy, careless, temperature=1, slips=1),
        )
        for strong, sound, loose, grabbing, careless in (_OPPONENTS, _PARTNER)
    )
    return Models(prior, quick, opponents, partner)


def _shipped_models(rules: Rules) -> Models:
    """In Scopone the large network is the stronger, and the sparse one stands in for it."""
    # A numbered level never changes its moves, so these keep the arithmetic that they came with.
    quick, large = SparsePlayer(shipped("sparse", rules).agent, wraps=True), shipped("hard", rules)
    prior: ScoringPlayer
    other: ScoringPlayer
    prior, other = (quick, large) if has_rounds(Rules(rules.game)) else (large, quick)
    other._warned = True  # noqa: SLF001 (the prior says so if the rules are foreign)
    return _models(prior, quick, large)


def _can_plan(model: str, rules: Rules) -> bool:
    """Not where a planner would be too slow, or has no network that knows the game."""
    if not model:
        return has_usual_sizes(rules)
    kind, path = split_name(model)
    return kind == "file" and read_standard_agent(path, rules.game).architecture.sparse > 0


def _models_of(name: str, rules: Rules) -> Models | None:
    if not _can_plan(name, rules):
        return None
    if not name:
        return _shipped_models(rules)
    own = player_of(read_standard_agent(split_name(name)[1], rules.game))
    return _models(own, own)


def level_of(single: str, rules: Rules, levels: Levels) -> str | None:
    """The numbered level that a player really is. One that cannot plan searches as the first."""
    kind = split_name(single)[0]
    bare, _, number = levels.get(kind, kind).partition("@")
    if (
        bare in ("hard", "master")
        and number == "2"
        and not _can_plan(split_inner(single)[1], rules)
    ):
        return f"{bare}@1"
    return levels.get(kind)


def levels_used(names: Iterable[str], rules: Rules, levels: Levels | None = None) -> Levels:
    """What to record of the players' levels. `levels` says what the bare ones were loaded as.

    The key is a bare level. Where that stood for two, the older has its player's whole name.
    """
    singles = [single for name in names for single in names_in(name)]
    levels = numbered_levels(singles) if levels is None else levels
    found = {single: level for single in singles if (level := level_of(single, rules, levels))}
    used = Levels()
    for single, level in sorted(found.items(), key=lambda item: item[1] not in levels.values()):
        if used.setdefault(split_name(single)[0], level) != level:
            used[single] = level
    return used


def _with_worlds(plan: Plan, rules: Rules, kind: str, number: str) -> Plan:
    usual = plan.tree_worlds if rules.seats == 2 else plan.played_worlds
    return plan.scaled(count_argument(kind, number or None, usual, MAX_WORLDS) / usual)


def load_hard_planner(name: str | None, rules: Rules) -> Player:
    """hard, or hard:PLAYER."""
    models = _models_of(name or "", rules)
    return HardPlanner(models, _HARD[rules.seats]) if models else load_hard(name, rules)


def hard_on(agent: Agent) -> Player:
    """What hard:FILE is for this agent's file."""
    own = player_of(agent)
    if isinstance(own, SparsePlayer):
        return HardPlanner(_models(own, own), _HARD[agent.rules.seats])
    return Hard(own)


def load_master_planner(argument: str | None, rules: Rules) -> Player:
    """master, master:N, master:PLAYER or master:N:PLAYER."""
    number, name = split_count(argument)
    plan = _with_worlds(_MASTER[rules.seats], rules, "master", number)
    models = _models_of(name, rules)
    return MasterPlanner(models, plan) if models else load_master(argument, rules)


def _known_style(name: str, rules: Rules) -> tuple[Style, bool]:
    """How a known player moves, and whether that is only a likeness of it."""
    player = load_single(name, rules)
    if isinstance(player, Searcher | Planner):
        # Thousands of its searches for one move would take minutes.
        model = player.model if isinstance(player, Searcher) else player.models.prior
        return Style(model, 1, temperature=0.5, slips=0.03), True
    model = GreedyModel() if split_name(name)[0] == "greedy" else PlayerModel(player, doubt=0)
    return Style(model, 1, temperature=1, slips=_SURPRISES), False


def load_responder(argument: str | None, rules: Rules) -> HardPlanner:
    """responder:PLAYER or responder:N:PLAYER."""
    number, name = split_count(argument)
    if not name:
        raise InputError("Name the player to answer, as in responder:hard_net.")
    if rules.game in GAMES:
        models, plan = _shipped_models(rules), _MASTER[rules.seats]
    else:
        models = _models(GreedyModel(), GreedyModel())
        plan = Plan(tree_worlds=2000, unlikely_reply=0, near_prior=0)
    plan = _with_worlds(plan, rules, "responder", number)
    style, likeness = _known_style(name, rules)
    plan = replace(plan, known_replies=not likeness)
    return HardPlanner(replace(models, opponents=(style,)), plan)
