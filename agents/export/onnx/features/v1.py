"""Features 1: `engine/encoding/features_v1/` for a graph."""

from agents.export.onnx.features import common
from agents.export.onnx.features.common import Parts, Signs
from agents.export.onnx.graph.captures import seven_takers, sweep_rank, sweepers, takers
from agents.export.onnx.graph.cards import COINS, coins_in, count, in_every_suit, of_rank, ranks_in
from agents.export.onnx.graph.knowledge import Knowledge
from agents.export.onnx.graph.scoring import primiera
from agents.export.onnx.graph.values import Value, join, one_hot
from scopa_env.engine.encoding.features_v1 import evidence_scale
from scopa_env.engine.rules.bits import RANKS


def _signs(known: Knowledge) -> Signs:
    return [(cards, evidence_scale(kind)) for kind, cards in enumerate(known.evidence)]


def _clinched(known: Knowledge, pile: Value) -> Value:
    rest = known.pack & ~pile
    return join(
        count(pile) > count(rest),
        count(pile & COINS) > count(rest & COINS),
        primiera(known.rules, pile) > primiera(known.rules, rest),
    )


def context_parts(known: Knowledge) -> Parts:
    return common.context_parts(known) | {
        "exhausted": ~ranks_in(known.unseen),
        "evidence": common.by_rank(_signs(known)).flat(),
        "latest": common.latest(known),
        "clinched": join(_clinched(known, known.own), _clinched(known, known.other)),
        "hand_size": one_hot(count(known.hand), RANKS, first=1),
        "progress": common.progress(known),
    }


def _replies(known: Knowledge) -> Parts:
    rules, left, hidden = known.rules, known.left, known.unseen
    able, sweeping, sevens = takers(rules, left), sweepers(rules, left), seven_takers(rules, left)
    coins = able & (in_every_suit(coins_in(left)) | COINS)
    by_sum = able & ~in_every_suit(ranks_in(left))
    trusted = sweeping & ~known.passed_sweepers
    unrivalled = able & ~in_every_suit(ranks_in(hidden))
    theirs = sweeping, trusted, able, sevens, coins, by_sum
    ours = sweeping, able, sevens, unrivalled
    return {
        "left_takers": ranks_in(able),
        "next_seat": join(*(known.chance_of_any(hidden, wanted) for wanted in theirs)),
        "own_replies": join(*(count(known.kept & wanted) for wanted in ours)) / 2,
    }


def move_parts(known: Knowledge) -> Parts:
    won, left, signs = known.moves.won, known.left, _signs(known)
    played, sweeping = in_every_suit(ranks_in(known.moves.card)), sweep_rank(known.rules, left)
    return {
        **common.move_parts(known, won, left, by_sum=count(won) > 2),
        **_replies(known),
        "clinches": _clinched(known, known.own | won) & ~_clinched(known, known.own),
        "played_rank": common.rank_facts(known, signs, played),
        "sweep_rank": common.rank_facts(known, signs, of_rank(sweeping)),
    }
