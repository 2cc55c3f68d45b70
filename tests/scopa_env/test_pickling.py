"""A pickle holds public names and plain data, so that no module or attribute is fixed by it."""

import io
import pickle
import pkgutil
from dataclasses import dataclass

import gymnasium
import pytest

import agents
import scopa_env
from scopa_env import Card, InputError, Move, Positions, Rules
from scopa_env.pickling import Pickled, restore
from scopa_env.players import GreedyPlayer, PlayerName
from tests.helpers import SAMPLES
from tests.releases.probes import behaviour

SMALL = SAMPLES / "run_v1/agent.safetensors"
SPARSE = SAMPLES / "sparse_v1/agent.safetensors"
PLAYERS = [
    "random", "greedy", "expert", "ismcts:5", "easy", "hard", "master:2", "master@1:2",
    "master:2:expert", "responder:2:greedy", f"sample:{SMALL}", f"hard:{SPARSE}",
]  # fmt: skip

pytestmark = pytest.mark.filterwarnings("ignore:This agent was trained")


def in_play(env):
    env.reset(seed=0)
    behaviour(env)
    return env


def values():
    games = Positions.deal(Rules("scopa_small", napola=True), 2, seed=0).play([0, 0])
    record = next(scopa_env.read_records(SAMPLES / "records_v1.jsonl"))
    return [
        games, games.views(), games.move_list, games.moves(), games.rules, games[0],
        games[0].view(0), games[0].history[0], Card("7D"), Move("7C", "3S 4B"), record,
        record.deals[0], scopa_env.batch(size=1).reset(), PlayerName.parse("hard:expert+easy"),
        scopa_env.PolicyPlayer(max), scopa_env.TextPlayer(sorted),
        scopa_env.PartialView.parse("scopa; hand 7D 1C; table 4D 3B"),
    ]  # fmt: skip


def environments():
    vector = gymnasium.make_vec("scopa_env/Scopone-v0", 2, opponent=["random", "random+greedy"])
    return [
        scopa_env.env(),
        scopa_env.text_env(),
        in_play(scopa_env.env(render_mode="rgb_array")),
        in_play(scopa_env.parallel_env()),
        in_play(scopa_env.batch(size=2, copy=False)),
        in_play(gymnasium.make("scopa_env/Scopone-v0", rules={"napola": True})),
        in_play(vector),
    ]


def modules_named(thing):
    """The packages that a pickle imports, and in full, those of our modules."""
    named = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            package = module.partition(".")[0]
            named.add(f"{module}.{name}" if package in ("scopa_env", "agents") else package)
            return super().find_class(module, name)

    assert type(Reader(io.BytesIO(pickle.dumps(thing))).load()) is type(thing)
    return named - {"scopa_env.pickling.restore", "scopa_env.pickling.allocate"}


@pytest.mark.parametrize("make", [values, environments])
def test_a_pickle_of_a_public_object_names_no_module_of_ours(make):
    for thing in make():
        assert modules_named(thing) <= {"numpy", "builtins"}, type(thing)


@pytest.mark.parametrize(
    ("name", "game"),
    [*((name, "scopa") for name in PLAYERS), ("random+easy", "scopone"), ("nash", "scopa_tiny"),
     ("best_response:greedy", "scopa_tiny")],
    ids=lambda text: text.partition("/")[0],
)  # fmt: skip
def test_a_pickle_of_a_player_names_no_module_of_ours(name, game):
    player = agents.load(name, game)
    player.act(Positions.deal(game, 1, seed=0)[0].view(0))
    assert modules_named(player) <= {"numpy", "builtins"}


def test_every_public_class_is_covered_above():
    exported = {value for value in vars(scopa_env).values() if isinstance(value, type)}
    abstract = {scopa_env.GameBatch, scopa_env.Player, InputError}
    assert exported - abstract <= {*map(type, values() + environments())}


def test_every_public_name_leads_to_its_class_or_a_base_of_it():
    agents.load("master:2")
    waiting = [Pickled]
    while waiting:
        waiting += (kind := waiting.pop()).__subclasses__()
        # Names are compared, because `dataclass(slots=True)` leaves a draft of its class behind.
        if name := vars(kind).get("public_name"):
            assert pkgutil.resolve_name(name).__name__ in [base.__name__ for base in kind.__mro__]


def test_data_from_a_newer_release_are_refused():
    with pytest.raises(InputError, match="newer scopa-env"):
        restore("scopa_env.Card", 2, {"card": 6})
    with pytest.raises(InputError, match="newer scopa-env"):
        scopa_env.env().__setstate__((2, {}))


class Noting(GreedyPlayer):
    def __init__(self, note):
        self.note, self.itself = note, self


@dataclass(frozen=True)
class Named(Rules):
    name: str = ""


def test_a_users_subclass_keeps_its_class_and_attributes():
    player, rules = pickle.loads(pickle.dumps([Noting("mine"), Named(napola=True, name="ours")]))
    assert (type(player), player.note, player.itself) == (Noting, "mine", player)
    assert rules == Named(napola=True, name="ours")
