"""An exported agent as a player."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

from agents.jobs.settings import user_path
from agents.neural.agent import Agent, read_agent
from agents.neural.network import Network
from agents.neural.scoring import ScoringPlayer
from agents.neural.sparse_player import SparsePlayer
from scopa_env import InputError, Moves, Rules
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.encoding.versions import ENCODERS
from scopa_env.engine.rules.record import Games
from scopa_env.internal import (
    encode_moves,
    load_single,
)


class DensePlayer(ScoringPlayer):
    """Its network reads the features of `scopa_env`, and has the standard heads."""

    @cached_property
    def network(self) -> Network:
        return Network(self.agent)

    @abstractmethod
    def think(self, games: Games, moves: Moves) -> tuple[Floats, Floats]:
        """Each move's logit, and each position's summary, which the heads read."""

    def _read(self, games: Games, rules: Rules) -> "_NetworkReading":
        moves, layout = encode_moves(games, self.agent.features), ENCODERS[self.agent.features]
        if not self.agent.sees_score and (score := layout.context.get("match")):
            moves.context[:, score] = 0
        return _NetworkReading(self, games, moves, *self.think(games, moves))


@dataclass(frozen=True)
class _NetworkReading:
    """The heads are only run when they are asked."""

    player: DensePlayer
    games: Games
    moves: Moves
    scores: Floats
    summaries: Floats

    @property
    def offsets(self) -> Ints:
        return self.moves.offsets

    def belief(self, index: int) -> Floats | None:
        if "belief" in self.player.agent.untrained:
            return None
        return self.player.network.belief(self.summaries[index])

    def values(self) -> Floats | None:
        if "critic" in self.player.agent.untrained:
            return None
        return self.player.network.value(self.games, self.moves, self.summaries, self.scores)


class NetworkPlayer(DensePlayer):
    def think(self, games: Games, moves: Moves) -> tuple[Floats, Floats]:
        summaries = self.network.summarise(games, moves.context)
        return self.network.score(moves, summaries), summaries


def player_of(agent: Agent) -> ScoringPlayer:
    return SparsePlayer(agent) if agent.architecture.sparse else NetworkPlayer(agent)


def weights_of(*players: object) -> list[str]:
    """The hashes of the networks among these players and their pairs."""
    members = [one for player in players for one in getattr(player, "members", [player])]
    hashes = (
        getattr(one, "weights_hashes", [getattr(one, "weights_hash", None)]) for one in members
    )
    return [one for some in hashes for one in some if isinstance(one, str)]


def read_standard_agent(path: str | None, game: str | None = None) -> Agent:
    if not path:
        raise InputError("Name the exported file, as in file:runs/first/agent.safetensors.")
    agent = read_agent(user_path(path), game)
    if custom := agent.architecture.custom:
        raise InputError(
            f"{path} needs the network class {custom!r}, and a file may not choose code to run. "
            f"If you trust that class, name the player net:{custom}:{path}."
        )
    return agent


def load_file(path: str | None, rules: Rules) -> ScoringPlayer:
    return player_of(read_standard_agent(path, rules.game))


def load_sampler(name: str | None, rules: Rules) -> ScoringPlayer:
    """sample:NAME"""
    if not name:
        raise InputError("Name the network to draw from, as in sample:hard_net.")
    player = load_single(name, rules)
    if not isinstance(player, ScoringPlayer):
        player.close()
        raise InputError(
            f"sample: draws from a network, and {name} is not a bare one. "
            "Name easy, medium, hard_net, an exported agent or net:."
        )
    player.samples = True
    return player
