"""Compile the kernels in two halves, side by side. Left alone, each test worker compiles all."""

import subprocess
import sys
import tempfile

import gymnasium

import agents
import scopa_env


def environments():
    env = scopa_env.env(history=True)
    env.reset(options={"deck": range(40)})
    env.step(env.last()[0]["action_mask"].argmax())
    env.view("player_0").sample(0)
    games = scopa_env.batch(size=2)
    games.step(games.reset().action_mask.argmax(1))
    games.step_moves(games.moves().counts - 1)
    games.state()
    games = scopa_env.batch(size=2, observation="cards", history=True)
    games.step(games.reset().action_mask.argmax(1))
    envs = gymnasium.make_vec("scopa_env/Scopone-v0", 2, opponent="random", partner="expert")
    envs.reset()
    envs.step(envs.action_masks().argmax(1))


def training():
    from tests.agents.training.runs import learner

    for algorithm in ("mmd", "nfsp"):
        learner(game="scopa_tiny", algorithm=algorithm, network="history").compile()
    learner(algorithm="rollouts", network={"sparse": 64}).compile()


def searches():
    position = scopa_env.Position.from_deck(range(40), scopa_env.Rules())
    agents.load("ismcts:2").choose(position.view(0))
    masters = agents.load("master@1:2"), agents.load("master:2")
    while not position.done:
        position = position.play(masters[position.to_move].choose(position.view(position.to_move)))
    with tempfile.TemporaryDirectory() as folder:
        agents.evaluate(deals=2, luck=True, out=folder, progress=False)
    nash = agents.solve("scopone_tiny", gap=1, cache=False, progress=False)
    agents.weaknesses(nash.members[0], "scopone_tiny", progress=False)
    agents.solve("scopa_tiny", gap=1, cache=False, progress=False)


if __name__ == "__main__":
    if sys.argv[1:]:
        searches()
    else:
        with subprocess.Popen([sys.executable, "-m", "tests.warm_up", "searches"]):
            environments()
            training()
