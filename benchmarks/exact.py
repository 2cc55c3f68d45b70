"""The exact solvers on one core, beside OpenSpiel's. Compiling is left out.

python -m benchmarks.exact
"""

import os
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyspiel
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability, get_all_states

import agents
import scopa_env.adapters.openspiel  # noqa: F401 (registers the games)
from agents.exact.passes import average_reaches
from agents.exact.tree import Subgames
from agents.networks.agent import read_agent
from agents.players.levels import WEIGHTS
from agents.players.network import NetworkPlayer
from scopa_env import Rules

GAMES = ("scopa_tiny", "scopa_small")
ours = partial(agents.exploitability, progress=False)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def show(what: str, figure: str) -> None:
    print(f"{what:72}{figure:>12}", flush=True)


def network(level: str, game: str) -> NetworkPlayer:
    """A shipped network, for its size. It samples, so no information state can be skipped."""
    agent = read_agent(WEIGHTS / "scopa" / f"{level}.safetensors")
    player = NetworkPlayer(replace(agent, rules=Rules(game)))
    player.draws_randomly = True
    return player


def targets() -> None:
    for game, repeats in zip(GAMES, (5, 1), strict=True):
        for level, size in (("medium", "the default"), ("hard", "the large")):
            spent = seconds(partial(ours, network(level, game), game), repeats)
            show(f"{game}: exploitability of {size} network", f"{spent:.2f} s")
    show("peak memory so far", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    for game, gap in (("scopa_tiny", 0.001), ("scopa_small", 0.01), ("scopa_small", 0.001)):
        spent = seconds(partial(agents.solve, game, gap=gap, cache=False, progress=False))
        show(f"{game}: solved to {gap}", f"{spent:.2f} s")


def on_our_game() -> None:
    game = pyspiel.load_game("scopa_tiny")
    own = seconds(partial(ours, "random", "scopa_tiny"), 15)
    show("scopa_tiny: our exploitability of random", f"{own:.3f} s")
    theirs = {
        "Python": partial(exploitability.exploitability, game, policy.UniformRandomPolicy(game)),
        "C++": partial(pyspiel.exploitability, game, pyspiel.UniformRandomPolicy(game)),
    }
    for name, work in theirs.items():
        spent = seconds(work)
        show(f"  OpenSpiel's, in {name}: {spent:.1f} s", f"{spent / own:.0f} x")


def nodes_a_second() -> None:
    """Nodes are the decisions and endings of the whole tree. Leduc's include its chance nodes."""
    leduc = pyspiel.load_game("leduc_poker")
    size = len(get_all_states.get_all_states(leduc, include_chance_states=True))
    uniform, solver = pyspiel.UniformRandomPolicy(leduc), pyspiel.CFRPlusSolver(leduc)
    peer = size / seconds(partial(pyspiel.exploitability, leduc, uniform), 25)
    peer_cfr = size / seconds(solver.evaluate_and_update_policy, 25)
    show(f"OpenSpiel's C++ on Leduc ({size:,} nodes): exploitability, nodes/s", f"{peer:,.0f}")
    show("  an iteration of CFR+, nodes/s", f"{peer_cfr:,.0f}")
    for game, repeats in zip(GAMES, (15, 1), strict=True):
        subgames = Subgames(Rules(game))
        nodes = sum(subgames[index].nodes for index in range(len(subgames)))
        speed = nodes / seconds(partial(ours, "random", game), repeats)
        show(
            f"{game}: exploitability, with the tree's building: {speed:,.0f}",
            f"{speed / peer:.0f} x",
        )
        first = subgames[len(subgames) // 2]
        speed = first.nodes / seconds(average_reaches(first.tree).__next__, 25)
        show(f"  an iteration of CFR: {speed:,.0f}", f"{speed / peer_cfr:.0f} x")


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    ours(network("medium", "scopa_tiny"), "scopa_tiny")
    ours("random", "scopa_tiny")
    agents.solve("scopa_tiny", gap=1, cache=False, progress=False)
    targets()
    on_our_game()
    nodes_a_second()


if __name__ == "__main__":
    main()
