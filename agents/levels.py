"""The shipped opponents, by name."""

from dataclasses import replace
from pathlib import Path

from agents.neural.agent import Agent
from agents.neural.player import NetworkPlayer, read_standard_agent
from agents.search.searchers import Hard, Master, master_search
from scopa_env import Rules
from scopa_env.internal import count_argument, refuse_argument

WEIGHTS = Path(__file__).parent / "weights"
MAX_WORLDS = 100_000


def _agent(level: str, rules: Rules, path: str | None = None) -> Agent:
    shipped = WEIGHTS / rules.game / f"{level}.safetensors"
    return read_standard_agent(path or str(shipped), rules.game)


def load_easy(argument: str | None, rules: Rules) -> NetworkPlayer:
    refuse_argument("easy", argument)
    return NetworkPlayer(_agent("easy", rules))


def load_medium(argument: str | None, rules: Rules) -> NetworkPlayer:
    refuse_argument("medium", argument)
    return NetworkPlayer(_agent("medium", rules))


def load_hard_net(argument: str | None, rules: Rules) -> NetworkPlayer:
    refuse_argument("hard_net", argument)
    return NetworkPlayer(_agent("hard", rules))


def load_hard(path: str | None, rules: Rules) -> Hard:
    """hard, or hard:FILE."""
    return Hard(_agent("hard", rules, path))


def load_master(argument: str | None, rules: Rules) -> Master:
    """master, master:N, master:FILE or master:N:FILE."""
    number, _, path = (argument or "").partition(":")
    if not number.lstrip("-").replace(".", "", 1).isdigit():
        number, path = "", argument or ""
    search = master_search(rules)
    worlds = count_argument("master", number or None, search.rolled_worlds, MAX_WORLDS)
    solved = -(-search.solved_worlds * worlds // search.rolled_worlds)
    return Master(
        _agent("hard", rules, path), replace(search, rolled_worlds=worlds, solved_worlds=solved)
    )
