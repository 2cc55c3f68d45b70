"""Store what the installed release documents, writes and plays, for later ones to be held to.

python -m tests.releases.freeze CHECKOUT     (CHECKOUT holds that release's manual)
"""

import contextlib
import hashlib
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium

import agents
import scopa_env
from scopa_env import GAMES, Card, Move, Rules
from tests.releases import probes

SAMPLES = Path(__file__).parents[1] / "samples"
SMALL = "../run_v1/agent.safetensors"  # from the release's folder
SPARSE = "../sparse_v1/agent.safetensors"


def _write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def _manual(checkout):
    """Each page's code blocks, and nothing else of it."""
    Path("manual").mkdir()
    for page in [checkout / "README.md", *(checkout / "docs").rglob("*.md")]:
        blocks = re.findall(r"^```.*?^```\n", page.read_text(), re.S | re.M)
        # A tutorial's blocks do not run on their own, and take minutes together.
        if blocks and page.parent.name != "tutorials":
            name = "-".join(page.relative_to(checkout).parts)
            Path("manual", name).write_text("\n".join(blocks))
    built = shutil.ignore_patterns("__pycache__", "node_modules", "*.onnx")
    shutil.copytree(checkout / "examples", "examples", ignore=built)


def _moves():
    cases = []
    for name in (*probes.BASELINES, *probes.LEVELS):
        deals = 2 if name in ("ismcts", "master") else 8
        cases += [[name, game, {}, "deal", deals] for game in GAMES]
        cases.append([name, "scopa", {"seats": 4, "quindici": True}, "deal", 1])
        cases.append([name, "scopa", {"asso_piglia_tutto": True, "napola": True}, "deal", 1])
    cases += [["master:8", game, {"target": 6}, "match", 3] for game in GAMES]
    cases += [["responder:8:greedy", game, {}, "deal", 1] for game in GAMES]
    return [{"case": case, "moves": probes.self_play(*case)} for case in cases]


def _begun(env, steps):
    """An environment of Gymnasium in mid-episode."""
    env.reset(seed=3)
    for _ in range(steps):
        env.step(env.unwrapped.action_masks().argmax(axis=-1))
    return env


def _objects():
    aec = scopa_env.env("scopone", episode="match", render_mode="ansi", rules={"napola": True})
    aec.reset(seed=3)
    for _ in range(47):
        aec.step(aec.last()[0]["action_mask"].argmax())
    parallel = scopa_env.parallel_env("scopa", history=True)
    parallel.reset(seed=3)
    drawn = scopa_env.env("scopa", render_mode="rgb_array")
    drawn.reset(seed=3)
    drawn.render()
    games = scopa_env.batch("scopone_classico", 3, seed=3, copy=False)
    step = games.reset()
    pool = ["random", "ismcts:20", SMALL, f"hard:{SMALL}", f"master:2:{SMALL}"]
    wrapped = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("scopa_env/Scopa-v0"))
    return {
        "aec": aec,
        "aec_not_reset": scopa_env.env("scopa"),
        "aec_drawn": drawn,
        "parallel": parallel,
        "batch": games,
        "single": _begun(gymnasium.make("scopa_env/Scopone-v0", partner="expert", seat=2), 3),
        "single_wrapped": _begun(wrapped, 3),
        "single_mixed": _begun(gymnasium.make("scopa_env/Scopone-v0", opponent="random+expert"), 3),
        "vector": _begun(gymnasium.make_vec("scopa_env/Scopa-v0", 12, opponent=pool), 3),
        "vector_same_step": _begun(
            gymnasium.make_vec("scopa_env/Scopone-v0", 2, autoreset_mode="SameStep", flat=True), 3
        ),
        "position": aec.position(),
        "view": aec.view(aec.agent_selection),
        "views": games.views(),
        "moves": games.moves(),
        "step": step,
        "record": next(scopa_env.read_records(SAMPLES / "records_v1.jsonl")),
        "values": [Card("7D"), Move("7C", "3S 4B"), aec.position().history, Rules(quindici=True)],
        "errors": [scopa_env.InputError("bad"), agents.PlayerError("worse")],
        "master": agents.load(f"master:2:{SMALL}"),
        "planner": agents.load(f"master:4:{SPARSE}"),
        "master_on_expert": agents.load("master:2:expert"),
        "sampler": agents.load(f"sample:{SMALL}"),
        "typed_view": scopa_env.View.parse("scopa; hand 7D 1C 3S; table 4D 3B 9S 10C"),
        "small_game": _begun(gymnasium.make("scopa_env/ScopaTiny-v0", opponent="nash"), 1),
    }


def _pickles():
    Path("pickles").mkdir()
    expected = {}
    for name, thing in _objects().items():
        Path("pickles", f"{name}.pickle").write_bytes(stored := pickle.dumps(thing))
        expected[name] = probes.behaviour(pickle.loads(stored))
    return expected


def _specs():
    single = gymnasium.make("scopa_env/Scopone-v0", opponent="expert", rules={"napola": True})
    vector = gymnasium.make_vec("scopa_env/Scopa-v0", 3, flat=True)
    return {
        maker: {"spec": env.spec.to_json(), "behaviour": probes.behaviour(_begun(env, 0))}
        for maker, env in (("make", single), ("make_vec", vector))
    }


def _jobs():
    """A run and a tournament, and what the tournament comes to when it is made longer."""
    network = {"trunk": 4, "scorer": [4], "critic": 4, "gate": False}
    settings = {"game": "scopone", "rules": {"re_bello": True}, "progress": False}
    agents.train(
        **settings, deals=32, opponent="expert", network=network, ppo={"games": 16}, out="run"
    )
    players = ["hard", "medium+ismcts:10", "run"]
    agents.evaluate(players, **settings, matches=2, records=True, out="tournament")
    longer = agents.evaluate(players, **settings, matches=3, out="longer")
    shutil.rmtree("longer")
    return {key: longer[key] for key in ("players", "pairings")}


def _other_files():
    """A sweep, a user's network, more kinds of evaluation, and a Minari data set."""
    small = "deals=32 ppo.games=16 evaluation_deals=20 evaluations=2 progress=false"
    narrow = "network.trunk=4 network.scorer=[4] network.critic=4 network.gate=false"
    own = "network.custom=tests.agents.networks.Bilinear network.options.size=2 network.critic=4"
    for line in (
        f"train --multirun seed=0,1 {small} {narrow} out=sweep",
        # These three settings did nothing, and were accepted.
        f"train {small} {own} network.blocks=1 past_selves=4 ppo.optimizer=adam "
        "ppo.weight_decay=0.1 out=custom_run",
        "evaluate game=scopa_tiny players=[ismcts:10,nash,greedy] deals=20 alpha=0.1 out=small",
        "evaluate players=[expert,random] sequential=true deals=200 out=sequential",
        f"evaluate players=[hard:{SMALL},greedy] deals=4 luck=true records=true out=searching",
        "export greedy --deals 2 --minari scopa/greedy-v0",
    ):
        command, *words = line.split()
        variables = {"PYTHONPATH": str(SAMPLES.parents[1]), "MINARI_DATASETS_PATH": "minari"}
        program = Path(sys.executable).with_name(f"scopa-{command}")
        subprocess.run([program, *words], env=os.environ | variables, check=True)


def _remove_traces_of_the_machine():
    for events in list(Path().rglob("tensorboard")):
        shutil.rmtree(events)
    for file in (*Path().rglob(".lock"), *Path().rglob("multirun.yaml")):
        file.unlink()


def checksums():
    files = (path for path in sorted(SAMPLES.rglob("*")) if path.is_file())
    return {
        path.relative_to(SAMPLES).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in files
        if path.name != "checksums.json" and "__pycache__" not in path.parts
    }


def main():
    checkout, folder = Path(sys.argv[1]).resolve(), SAMPLES / f"release_{scopa_env.__version__}"
    folder.mkdir()
    warnings.simplefilter("ignore")
    with contextlib.chdir(folder):
        _manual(checkout)
        _write_json("surface.json", probes.surface())
        _write_json("moves.json", _moves())
        _write_json("pickles.json", _pickles())
        _write_json("specs.json", _specs())
        _write_json("longer_tournament.json", _jobs())
        _other_files()
        _remove_traces_of_the_machine()
    known = SAMPLES / "checksums.json"
    _write_json(known, checksums() | (json.loads(known.read_text()) if known.exists() else {}))


if __name__ == "__main__":
    main()
