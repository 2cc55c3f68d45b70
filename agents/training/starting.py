"""The learner of a new run, or of one that is resumed."""

import re
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

from agents.jobs.folders import SNAPSHOTS, refuse_if_used
from agents.jobs.formats import CHECKPOINT_FILE, MAX_BYTES
from agents.jobs.resuming import refuse_missing_files, refuse_unnamed_code, same_but_for_files
from agents.jobs.settings import user_path
from agents.neural.agent import AGENT_FILE, read_agent
from agents.training.checkpoint import read_checkpoint
from agents.training.config import OPTIONS, TAUGHT, TrainConfig
from agents.training.description import written_by_a_run
from agents.training.learner import Learner
from agents.training.pools import ROLES, weights_in
from scopa_env import InputError

# An algorithm may load any of its options as a player.
_MAY_RUN_CODE = re.compile(r"\b(py|cmd|net)\s*:", re.IGNORECASE)
FILES = (CHECKPOINT_FILE, AGENT_FILE)
_FREE_ON_RESUME = {
    "minutes", "deals", "device", "threads", "checkpoint_seconds", "evaluations", "evaluation_deals"
}  # fmt: skip


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given, with the nested ones under their dotted keys too."""
    nested = {name: one for name, one in settings.items() if isinstance(one, Mapping)}
    inner = {f"{name}.{key}": one for name in nested for key, one in nested[name].items()}
    return {key: one for key, one in (dict(settings) | inner).items() if one is not None}


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _refuse_unnamed_class(kind: str, key: str, name: str | None, given: Mapping[str, Any]) -> None:
    """A file may have come from anyone, so it never decides which code is imported or run."""
    if name and key not in given:
        raise InputError(
            f"These weights need the {kind} class {name!r}. If you trust it, add {key}={name}."
        )


def start(settings: dict[str, Any], stack: ExitStack) -> Learner:
    config = TrainConfig.parse(settings)
    refuse_if_used(config.out, (*FILES, SNAPSHOTS) if config.snapshots else FILES)
    refuse_if_used(config.out, written_by_a_run(user_path(config.out)) if config.out else ())
    weights = None
    if config.init is not None:
        agent = read_agent(user_path(config.init), config.game)
        shape = agent.architecture.model_dump()
        _refuse_unnamed_class("network", "network.custom", shape["custom"], _flat(settings))
        asked = shape | config.network.model_dump(exclude_unset=True)
        if asked != shape or config.features not in (None, agent.features):
            raise InputError(
                f"{config.init} brings its own network, {shape}, on features {agent.features}. "
                "Drop the network settings and features=."
            )
        if config.algorithm == "rollouts" and not agent.architecture.sparse:
            raise InputError(
                f"algorithm=rollouts trains a sparse network, and {config.init} is a dense one. "
                f"To learn from it, give network=sparse rollouts.teacher=sample:{config.init}."
            )
        config = TrainConfig.parse({**settings, "network": shape, "features": agent.features})
        weights = agent.weights
    learner = stack.enter_context(closing(Learner(config)))
    if weights is not None:
        learner.algorithm.start_from(weights)
    if learner.seats.wants_past:
        _refuse_too_many_selves(learner)
    return learner


def _refuse_too_many_selves(learner: Learner) -> None:
    size = sum(one.nbytes for one in learner.algorithm.model.exported().values())
    if (most := MAX_BYTES // 4 // size) < learner.config.past_selves:
        raise InputError(
            "The past selves of this network would take over 256 MiB of each checkpoint. "
            f"Give past_selves={most} or fewer, or a smaller network."
        )


def resume(settings: dict[str, Any], stack: ExitStack) -> Learner:
    checkpoint, given = read_checkpoint(user_path(settings["resume"])), _flat(settings)
    stored = checkpoint.config
    before = TrainConfig.parse(stored)
    _refuse_unnamed_class("network", "network.custom", before.network.custom, given)
    own = before.algorithm if before.section == OPTIONS else None
    _refuse_unnamed_class("algorithm", "algorithm", own, given)
    for key, players in before.named_players().items():
        refuse_unnamed_code(players, key, given)
        refuse_missing_files(players, key, given)
    for key, value in before.options.items():
        if any(map(_MAY_RUN_CODE.search, _texts_in(value))) and f"options.{key}" not in given:
            raise InputError(
                f"Resuming may run the code that options.{key}={value} names. "
                f"If you trust it, give options.{key}= again, as at the start."
            )
    if "minutes" in given or "deals" in given:
        stored = {**stored, "minutes": None, "deals": None}
    config = TrainConfig.resumed(_with_new_paths(stored, given), settings, _FREE_ON_RESUME)
    learner = stack.enter_context(closing(Learner(config, checkpoint.levels)))
    checkpoint.restore(learner)
    return learner


def _with_new_paths(stored: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Files may have moved. The checkpoint tells later whether they still hold the same."""
    stored = dict(stored)
    for role in (role for role in ROLES if role in given):
        again = TrainConfig.parse(stored | {role: given[role]})
        old, new = weights_in(stored.get(role)), weights_in(getattr(again, role))
        if [*old.values()] == [*new.values()] and same_but_for_files([*old], [*new]):
            stored[role] = getattr(again, role)
    for section, key in (("imitation", "records"), *((section, "teacher") for section in TAUGHT)):
        old_path, path = stored.get(section, {}).get(key), given.get(f"{section}.{key}")
        if old_path and path and (key == "records" or same_but_for_files([old_path], [path])):
            stored[section] = stored[section] | {key: path}
    return stored
