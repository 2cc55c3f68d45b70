"""How often onnxruntime makes the Python player's move, and how far apart their logits lie.

python -m benchmarks.onnx_agreement [POSITIONS [traced]]

With `traced` it tries networks that PyTorch's exporter writes, in place of the others.
"""

import itertools
import random
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import agents
from agents.networks.agent import read_agent
from agents.players.levels import WEIGHTS
from agents.players.network import NetworkPlayer
from agents.players.onnx.format import inputs_of
from agents.players.onnx.runtime import session_of
from scopa_env import ALL_GAMES, GAMES, Position, Rules, View, Views

HOUSE = [
    Rules("scopa", seats=4, napola=True, re_bello=True),
    Rules("scopa", asso_piglia_tutto=True, fewest_cards=True),
    Rules("scopone", asso_piglia_tutto=True, asso_scopa=True, last_card_scopa=True),
    Rules("scopa", quindici=True, target=21),
    Rules("scopone_classico", quindici=True, fewest_cards=True, partial_primiera=True),
    Rules("scopa", hand_size=5, table_size=8),
]
# What to train for a moment, so that every kind of network is met in every game.
TRAINED: dict[str, dict[str, Any]] = {
    "features 1": {"features": 1},
    "features 2, in matches": {"features": 2, "episode": "match"},
    "history, mixed": {"network": "history", "algorithm": "mmd"},
    "sparse": {"network": {"sparse": 64}, "algorithm": "rollouts"},
}
TRACED: dict[str, dict[str, Any]] = {
    "tokens": {"network": "tokens"},
    "recurrent": {"network": {"custom": "examples.recurrent.Recurrent"}},
}
_MOST_CROWDED = 20


def _set_up(position: Position, crowd: int) -> Position:
    """Without its history, and with so many of the piles' lowest cards back on the table."""
    back = sorted(itertools.chain(*position.piles), key=lambda card: card.rank)[:crowd]
    piles = [[card for card in pile if card not in back] for pile in position.piles]
    taker = position.last_taker
    with warnings.catch_warnings(action="ignore"):
        return Position.from_cards(
            position.rules,
            position.hands,
            [*position.table, *back],
            piles,
            position.pack,
            scope=(0, 0) if crowd else position.scope,
            score=position.score,
            last_taker=taker if taker is not None and piles[taker % 2] else None,
            leader=position.leader,
            episode=position.episode,
        )


def _play_on(position: Position, generator: random.Random) -> Iterator[Position]:
    while position.to_move is not None:
        yield position
        position = position.play(generator.choice(position.legal_moves))
    yield position


def _positions(rules: Rules, generator: random.Random) -> Iterator[Position]:
    """Random play in deals and in matches. Each deal is set up anew at three points, and played
    on: once as it stood, and twice with a crowded table."""

    def deck() -> list[int]:
        return generator.sample(rules.pack, len(rules.pack))

    for episode in itertools.cycle(("match", "deal")):
        position = Position.from_deck(deck(), rules, episode)
        while True:
            *deal, position = _play_on(position, generator)
            yield from deal
            for crowd in (0, *(generator.randint(1, _MOST_CROWDED) for _ in range(2))):
                again = _set_up(generator.choice(deal), crowd)
                yield from itertools.islice(_play_on(again, generator), 6)
            if position.done:
                break
            position = position.next_deal(deck())


def varied_views(rules: Rules, number: int, seed: int = 0) -> list[View]:
    positions = _positions(rules, random.Random(seed))
    views = (state.view(state.to_move) for state in positions if state.to_move is not None)
    return list(itertools.islice(views, number))


def disagreement(name: str, views: Sequence[View]) -> tuple[int, float]:
    """The positions with another move or other probabilities, and the logits' widest gap."""
    rules, batch = views[0].rules, Views.of(views)
    player = agents.load(name, rules.game, rules=rules)
    assert isinstance(player, NetworkPlayer)
    with tempfile.TemporaryDirectory() as folder:
        agents.export_onnx(name, file := Path(folder, "bot.onnx"), rules=rules)
        session = session_of(file.read_bytes())
    outputs = [session.run(["probabilities", "logits"], inputs_of(view)) for view in views]
    probabilities, logits = map(np.concatenate, zip(*outputs, strict=True))
    gaps = np.maximum.reduceat(
        abs(probabilities - player.probabilities(batch)), batch.move_list.offsets[:-1]
    )
    return int(np.sum(~(gaps < 1e-4))), float(abs(logits - player.model.logits(batch)).max())


def _networks(game: str, folder: Path, traced: bool) -> dict[str, str]:
    found = {}
    if game in GAMES and not traced:
        found = {name: name for name in ("easy", "medium", "hard_net", "sample:hard_net")}
        found["the shipped sparse one"] = str(WEIGHTS / game / "sparse.safetensors")
    for number, (kind, settings) in enumerate((TRACED if traced else TRAINED).items()):
        if not (run := folder / f"{game}-{number}").exists():
            quick: dict[str, Any] = {
                "deals": 100 if traced else 1000,
                "threads": 1,
                "evaluations": 0,
                "evaluation_deals": 20,
            }
            agents.train(game=game, out=str(run), progress=False, **quick, **settings)
        custom = read_agent(run).architecture.custom
        found[kind] = f"net:{custom}:{run}" if custom else str(run)
    return found


def main() -> None:
    number = int(sys.argv[1]) if sys.argv[1:] else 5000
    warnings.filterwarnings("ignore", "This agent was trained")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for rules in [*map(Rules, ALL_GAMES), *HOUSE]:
            views = varied_views(rules, number)
            most = max(len(view.legal_moves) for view in views)
            print(f"{rules}: {number:,} positions, with up to {most:,} moves")
            for kind, name in _networks(rules.game, Path(folder), "traced" in sys.argv).items():
                others, gap = disagreement(name, views)
                print(f"  {kind:24}{others:4} differ; logits within {gap:.0e}", flush=True)


if __name__ == "__main__":
    main()
