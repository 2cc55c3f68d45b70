"""The algorithms at equal time, and what each of the trainer's options is worth.

python -m benchmarks.algorithms FOLDER [algorithms] [options] [partner] [mmd]

Each run has one core, and two run at a time. Finished runs stay in FOLDER, so the command goes on
where it was stopped. Intervals are over the seeds, each of which is measured on decks of its own.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

import agents
from agents.evaluation.quick import measure
from agents.networks.agent import AGENT_FILE, read_agent
from benchmarks.seeds import fresh_decks, over_seeds
from scopa_env import SMALL_GAMES
from scopa_env.players import Pair

MINUTES, DECKS, MATCHES = 1, 30_000, 5000
# A partner's worth is small, so it takes more seeds to see.
SEEDS, PARTNER_SEEDS = range(1, 4), range(1, 9)
FULL = ("scopa", "scopone")
EVERY = ("scopa_tiny", *FULL)
# By table: each row's games and settings.
Rows = dict[str, tuple[tuple[str, ...], dict[str, Any]]]
TABLES: dict[str, Rows] = {
    "algorithms": {
        "ppo": (EVERY, {}),
        "mmd": (EVERY, {"algorithm": "mmd", "mmd": {"feedback": "sampled"}}),
        "mmd_exact": (("scopa_tiny",), {"algorithm": "mmd"}),
        **{name: (EVERY, {"algorithm": name}) for name in ("dmc", "nfsp", "imitation")},
    },
    "options": {
        "ppo": (EVERY, {}),
        "features_1": (FULL, {"features": 1}),
        "history": (FULL, {"network": "history"}),
        "pool": (EVERY, {"opponent": ["self", "past"]}),
        "match": (FULL, {"episode": "match", "reward": "win"}),
    },
    "partner": {"ppo": (("scopone",), {}), "partner": (("scopone",), {"partner": "expert"})},
    "mmd": {"mmd_2_minutes": (("scopa_tiny",), {"algorithm": "mmd", "minutes": 2})},
}


def figures(folder: Path, game: str, seed: int, settings: dict[str, Any]) -> dict[str, float]:
    if not (folder / AGENT_FILE).exists():
        shutil.rmtree(folder, ignore_errors=True)
        quiet = {"threads": 1, "evaluations": 0, "evaluation_deals": 2, "progress": False}
        given: dict[str, Any] = {"minutes": MINUTES} | settings | quiet
        agents.train(game=game, seed=seed, out=folder, **given)
    found, row = {"deals": read_agent(folder).origin["deals"]}, folder.parent.name
    player, expert = agents.load(folder, game), agents.load("expert", game)
    if game in SMALL_GAMES:
        return found | {"exploitability": agents.exploitability(player, game, progress=False)}
    decks, matches = fresh_decks(game, seed), fresh_decks(game, seed, matches=True)
    found["expert"] = measure(decks, DECKS, player, expert)["margin"]
    if row in ("ppo", "match"):
        found["matches"] = 100 * measure(matches, MATCHES, player, expert)["wins"]
    if game == "scopone" and row in ("ppo", "partner"):
        found["beside"] = measure(decks, DECKS, Pair(player, expert), expert)["margin"]
    return found


def report(folder: Path, table: str) -> None:
    rows, seeds = TABLES[table], PARTNER_SEEDS if table == "partner" else SEEDS
    print(f"{table}, over {len(seeds)} seeds:", flush=True)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        # Seed by seed, so that a slow spell of the machine falls on all rows alike.
        jobs = {
            (name, game, seed): pool.submit(
                figures, folder / name / f"{game}-{seed}", game, seed, settings
            )
            for seed in seeds
            for name, (games, settings) in rows.items()
            for game in games
        }
        for name, (games, _) in rows.items():
            for game in games:
                runs = [jobs[name, game, seed].result() for seed in seeds]
                cells = [f"{fmean(run.pop('deals') for run in runs):,.0f} deals"]
                for key in runs[0]:
                    form = {"exploitability": ".3f", "matches": ".1f"}.get(key, "+.2f")
                    cells.append(f"{key} {over_seeds([run[key] for run in runs], form)}")
                print(name, game, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= TABLES.keys():
        sys.exit(__doc__)
    for name in sys.argv[2:] or TABLES:
        report(Path(sys.argv[1]), name)
