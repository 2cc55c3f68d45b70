"""The graph's inputs for a network against the kernels', number by number."""

from functools import cache

import numpy as np
import pytest

from agents.export.onnx import features, knowledge
from agents.export.onnx.inputs import network_inputs
from agents.export.onnx.knowledge import checked_knowledge
from agents.export.onnx.model import serialised
from agents.export.onnx.rules import GRADE_VALUES, Ways
from agents.export.onnx.values import constant
from agents.networks.inputs import POLICY_INPUTS, Inputs
from agents.players.onnx.format import Port, inputs_of
from agents.players.onnx.runtime import session_of
from benchmarks.onnx_agreement import varied_views
from scopa_env import (
    CARD_FACTS,
    HISTORY,
    OBSERVATION,
    Rules,
    View,
    Views,
    feature_layouts,
    parse_cards,
)
from scopa_env.engine.encoding import knowledge as engine_knowledge
from scopa_env.engine.encoding import worth
from scopa_env.engine.encoding.features_v2 import MOST_WAYS
from scopa_env.engine.encoding.history import PLAY
from scopa_env.engine.encoding.versions import ENCODERS
from tests.helpers import SMALL, staged

QUICK = [
    Rules("scopa", napola=True, re_bello=True, asso_piglia_tutto=True, target=7),
    Rules("scopone", quindici=True, fewest_cards=True, partial_primiera=True, last_card_scopa=True),
    SMALL[-2],
]
OTHERS = [
    Rules("scopa", quindici=True),
    Rules("scopone_classico", asso_piglia_tutto=True, asso_scopa=True, fewest_cards=True),
    SMALL[-1],
    Rules("scopa_tiny"),
    Rules("scopone_tiny", target=2),
]
LAYOUTS = dict(zip(("context", "features"), feature_layouts(2), strict=True))
LAYOUTS |= {"observation": OBSERVATION, "cards": CARD_FACTS, "history": HISTORY}


@cache
def graph_of(rules):
    known = checked_knowledge(rules)
    outputs = {name: value.as_float() for name, value in network_inputs(known, 2, True).items()}
    assert outputs.keys() == POLICY_INPUTS.keys()
    outputs["context1"], outputs["features1"] = features.encode(known, 1, sees_score=True)
    outputs = {f"out_{name}": value for name, value in outputs.items()}
    session = session_of(serialised(outputs, dict.fromkeys(outputs, Port(None, "")), {}))
    names = [name.removeprefix("out_") for name in outputs]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def differing(layout, ours, theirs):
    assert ours.shape == theirs.shape
    close = np.isclose(ours, theirs, rtol=0, atol=2e-6)
    return [name for name, part in layout.items() if not close[..., part].all()]


def assert_equal_features(views, but=()):
    graph, batch = graph_of(views[0].rules), Views.of(views)
    results, inputs = [graph(inputs_of(view)) for view in views], Inputs(batch, 2)
    found = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
    assert ENCODERS.keys() == {1, 2}
    first, (context, move) = batch.moves(features=1), feature_layouts(1)
    assert differing(context, found["context1"], first.context) == []
    assert differing(move, found["features1"], first.features) == []
    for name in LAYOUTS.keys() - set(but):
        assert (name, differing(LAYOUTS[name], found[name], inputs[name])) == (name, [])
    for name in ("picks", "move_card", "move_taken"):
        assert np.array_equal(found[name], inputs[name]), name
    assert found["owner"].tolist() == [0] * len(batch.move_list)
    length = inputs["plays"].shape[1]
    assert differing(PLAY, found["plays"][:, :length], inputs["plays"]) == []
    assert (found["play_mask"][..., :length] == inputs["play_mask"]).all()
    assert (found["play_mask"][..., length:] < -1e8).all()


@pytest.mark.parametrize("rules", QUICK, ids=str)
def test_the_graph_computes_the_kernels_features(rules):
    assert_equal_features(varied_views(rules, 200))


@pytest.mark.slow
@pytest.mark.parametrize("rules", OTHERS, ids=str)
def test_it_does_so_in_other_games_and_under_other_rules(rules):
    assert_equal_features(varied_views(rules, 200, seed=1))


def test_the_graph_has_the_tables_and_the_limit_of_the_kernels():
    assert np.array_equal(knowledge.HOLDING, engine_knowledge._CHANCE)
    assert np.array_equal(features.majority_table(), worth._MAJORITY)
    assert np.array_equal(features.best_card_table(), worth._BEST[:, GRADE_VALUES])
    assert features.MOST_WAYS == MOST_WAYS


def test_on_a_crowded_table_it_gives_up_on_a_rank_where_the_kernels_do():
    """The ways in which 8, 9 and 10 would take the seven come too late to count."""
    table = "1D 2D 3D 4D 1C 2C 3C 4C 1S 2S 3S 4S 1B 2B 3B 7B"
    view = View.from_cards(QUICK[0], "8C 9C 10C", table)
    assert len(view.legal_moves) > 3 * MOST_WAYS
    assert_equal_features([view])


@pytest.mark.parametrize(
    ("rules", "most"), [({}, 3), ({"quindici": True, "fewest_cards": True}, 2)], ids=str
)
def test_only_the_first_ways_count(rules, most):
    generator, cards = np.random.default_rng(0), np.array(parse_cards(range(40)))
    tables = (generator.random((30, 40)) < 0.6) & (cards % 10 < 5) & (cards < 30)
    shunned = generator.random(40) < 0.3
    ways = Ways(Rules(**rules), constant(tables), most)
    outputs = {"reach": ways.reach(), "avoid": ways.avoid(constant(shunned[None]))}
    ports = {"reach": Port((30, 10, 40), ""), "avoid": Port((30, 10), "")}
    any_inputs = inputs_of(varied_views(Rules(), 1)[0])
    reach, avoid = session_of(serialised(outputs, ports, {})).run(None, any_inputs)
    for index, table in enumerate(tables):
        moves = staged(cards[table], [cards[30:], ""], plays=0, **rules).legal_moves
        for rank in range(10):
            first = [set(move.taken) for move in moves if move.card == 30 + rank and move.taken][
                :most
            ]
            assert set(cards[reach[index, rank] == 1]) == set().union(*first)
            assert avoid[index, rank] == any(way.isdisjoint(cards[shunned]) for way in first)


def test_a_move_that_was_begun_by_touches_is_scored_among_the_ways_left():
    line = "; hand 9B 1C 2C; table 4D 4C 5D 5S; touched 9B 4D"
    view = View.parse("scopa napola re_bello asso_piglia_tutto target=7" + line)
    assert len(view.legal_moves) == 2
    assert_equal_features([view], but=["observation"])  # A file is not told of touches.


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["python", "reversed"])
def test_of_captures_of_equal_worth_the_observation_shows_the_engines_in_any_order(order):
    """The 5 takes 1D 4D or 1D 2C 2S. Both are worth the same, and they win 3 and 4 cards."""
    view = View.from_cards(QUICK[0], "5B 9C 10C", "1D 4D 2C 2S")
    inputs = inputs_of(view)
    inputs["legal_moves"] = inputs["legal_moves"][order].copy()
    found = graph_of(view.rules)(inputs)["observation"]
    assert found[0, OBSERVATION["wins_cards"]][34] == 3 / 4
    assert differing(OBSERVATION, found, Inputs(Views.of(view), 2)["observation"]) == []
