"""What `hard:NAME` and `master:NAME` stood for in the jobs that release 0.2.0 started."""

from collections.abc import Iterable
from contextlib import suppress

from agents.networks.agent import read_standard_agent
from scopa_env import InputError
from scopa_env.players import Levels, PlayerName


def _is_a_quick_file(name: PlayerName) -> bool:
    with suppress(InputError):  # Loading the player reports what is wrong with its file.
        agent = read_standard_agent(name.argument if name.kind == "file" else None)
        return agent.architecture.sparse > 0 and "critic" not in agent.untrained
    return False


def with_old_searches(levels: Levels, names: Iterable[str]) -> Levels:
    """The levels that release 0.2.0 stored for these players, with those that they really were.

    It stored the second level, but around anything except a sparse file it searched as the first.
    """
    singles = (single for name in names for single in PlayerName.parse(name).walk())
    return levels | {
        single.text: f"{single.kind}@1"
        for single in singles
        if levels.get(single.entry, single.entry) in ("hard@2", "master@2")
        and single.inner is not None
        and not _is_a_quick_file(single.inner)
    }
