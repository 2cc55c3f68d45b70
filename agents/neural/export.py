"""The exported agent: one safetensors file that says what it is and where it came from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agents.neural.architecture import Architecture
from agents.neural.tensors import Format, Tensors, too_new
from scopa_env import InputError, Rules
from scopa_env.engine.features import FEATURE_VERSION
from scopa_env.rules import house_rules, resolve_rules

AGENT_FILE = "agent.safetensors"
_FORMAT = Format("agent", 1, f"Give the {AGENT_FILE} that training wrote, or copy it again.")


@dataclass(frozen=True)
class Agent:
    rules: Rules
    architecture: Architecture
    weights: Tensors
    origin: dict[str, Any]

    def digest(self) -> str:
        """SHA-256 of the weights alone."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(name.encode() + self.weights[name].tobytes())
        return digest.hexdigest()


def write_agent(path: Path, agent: Agent) -> None:
    header = {
        "game": agent.rules.game,
        "rules": house_rules(agent.rules),
        "features": FEATURE_VERSION,
        "architecture": agent.architecture.model_dump(),
        "origin": agent.origin,
    }
    _FORMAT.write(path, header, agent.weights)


def read_agent(path: Path, game: str | None = None) -> Agent:
    """An exported agent, for `game` if that is given. A run's folder stands for its agent."""
    if (path / AGENT_FILE).is_file():
        path /= AGENT_FILE
    header, weights = _FORMAT.read(path)
    features = header.get("features")
    if isinstance(features, int) and features > FEATURE_VERSION:
        raise too_new(path, "feature version", features, FEATURE_VERSION)
    try:
        rules = resolve_rules(header["game"], header["rules"])
        agent = Agent(rules, Architecture.parse(header["architecture"]), weights, header["origin"])
    except (KeyError, InputError) as error:
        raise _FORMAT.refuse(path, f"has a damaged header ({error})") from None
    if game not in (None, rules.game):
        raise InputError(
            f"{path} was trained for {rules.game}, not {game}. "
            f"Use game={rules.game}, or an agent trained for {game}."
        )
    if not _fits(agent):
        raise _FORMAT.refuse(path, "has weights that are damaged or do not fit its architecture")
    return agent


def _fits(agent: Agent) -> bool:
    if not all(np.isfinite(array).all() for array in agent.weights.values()):
        return False
    if agent.architecture.custom:
        return True
    shapes: dict[str, tuple[int, ...]] = {}
    for name, (inputs, outputs) in agent.architecture.layers().items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes == {name: array.shape for name, array in agent.weights.items()}
