"""The exported agent: one safetensors file that says what it is and where it came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.jobs.folders import resume_hint
from agents.jobs.formats import CHECKPOINT, CHECKPOINT_FILE, Format, Tensors, all_finite, too_new
from agents.neural.architecture import Architecture
from agents.neural.sparse.facts import VERSION as SPARSE_FEATURES
from agents.neural.sparse.layers import fit as sparse_weights_fit
from scopa_env import InputError, Rules
from scopa_env.internal import OwnsItsArrays, house_rules, resolve_rules

AGENT_FILE = "agent.safetensors"
_FORMAT = Format("agent", 2, f"Give the {AGENT_FILE} that training wrote, or copy it again.")


class OtherGame(InputError):
    """An agent was asked to play a game that it was not trained for."""


def untrained_heads(section: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """`Agent.untrained`, from an algorithm's settings."""
    switches = (
        ("critic", "value_weight", "0"),
        ("oracle", "oracle", "false"),
        ("belief", "belief_weight", "0"),
    )
    return {head: f"{section}.{key}={off}" for head, key, off in switches if not settings[key]}


@dataclass(frozen=True)
class Agent(OwnsItsArrays):
    rules: Rules
    architecture: Architecture
    weights: Tensors
    origin: dict[str, Any]
    features: int = 1  # the feature version
    mixed: bool = False  # it draws its moves, instead of making the best
    sees_score: bool = False  # it was trained in matches

    @property
    def untrained(self) -> dict[str, str]:
        """Those of "critic", "oracle" and "belief" that training left out, with the setting why."""
        if isinstance(stated := self.origin.get("untrained"), dict):
            return stated
        try:  # Format 1 knew only PPO.
            return untrained_heads("ppo", self.origin["config"]["ppo"])
        except (KeyError, TypeError):
            return {}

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
        "features": agent.features,
        "mixed": agent.mixed,
        "sees_score": agent.sees_score,
        "architecture": agent.architecture.model_dump(),
        "origin": agent.origin,
    }
    _FORMAT.write(path, header, agent.weights)


def is_outdated(run: Path) -> bool:
    """Whether a run was given a larger budget after it wrote its agent, and has not yet used it."""
    try:
        now = CHECKPOINT.read(run / CHECKPOINT_FILE, tensors=False)[0]
        then = _FORMAT.read(run / AGENT_FILE, tensors=False)[0]["origin"]
        extended = any(now["config"][key] != then["config"][key] for key in ("minutes", "deals"))
        return bool(extended and then["deals"] <= now["progress"]["deals"])
    except (InputError, KeyError, TypeError):
        return False


def read_agent(path: Path, game: str | None = None) -> Agent:
    """An exported agent, for `game` if that is given. A run's folder stands for its agent."""
    if (path / AGENT_FILE).is_file():
        if is_outdated(path):
            raise InputError(
                f"{path} is being extended, or that was stopped, so its agent is the one from "
                f"before. For that one, name {path / AGENT_FILE}. {resume_hint(path)}"
            )
        path /= AGENT_FILE
    header, weights = _FORMAT.read(path)
    features = _FORMAT.feature_version(path, header.get("features"))
    try:
        rules = resolve_rules(header["game"], header["rules"])
        architecture = Architecture.of_stored(header["architecture"])
        flags = (header.get(key) is True for key in ("mixed", "sees_score"))
        agent = Agent(rules, architecture, weights, dict(header["origin"]), features, *flags)
    except (KeyError, TypeError, ValueError) as error:
        raise _FORMAT.refuse(path, f"has a damaged header ({error})") from None
    if architecture.sparse and features > SPARSE_FEATURES:
        raise too_new(path, "sparse feature version", features, SPARSE_FEATURES)
    if game not in (None, rules.game):
        raise OtherGame(
            f"{path} was trained for {rules.game}, not {game}. "
            f"Use game={rules.game}, or an agent trained for {game}."
        )
    if not _fits(agent):
        raise _FORMAT.refuse(path, "has weights that are damaged or do not fit its architecture")
    return agent


def _fits(agent: Agent) -> bool:
    if not all_finite(agent.weights):
        return False
    if agent.architecture.custom:
        return True
    if agent.architecture.sparse:
        return sparse_weights_fit(agent.weights, agent.architecture.sparse)
    shapes: dict[str, tuple[int, ...]] = {}
    for name, (inputs, outputs) in agent.architecture.layers(agent.features).items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes == {name: array.shape for name, array in agent.weights.items()}
