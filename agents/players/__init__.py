"""The baselines, trained agents, the shipped levels, and other people's bots (`outside`)."""

from agents.networks.agent import Agent
from agents.networks.inference import NetworkModel
from agents.players.expert import Expert
from agents.players.ismcts import Ismcts
from agents.players.network import NetworkPlayer
from agents.players.onnx.player import OnnxPlayer

__all__ = ["Agent", "Expert", "Ismcts", "NetworkModel", "NetworkPlayer", "OnnxPlayer"]
