"""The hash of a notebook's class or of an object changes with its behaviour, and with no more."""

import collections
import copy
import functools
import inspect
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import agents
from agents.runtime.code import digest_of_object

CELL = """
import functools, torch, agents
WIDTH = 4

def helper(x):
    return 2 * x

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.score = torch.nn.Linear(WIDTH, 1)

    @staticmethod
    def twice(x):
        return [helper(row) for row in x]

    @functools.cached_property
    def size(self):
        return 7

class Mine(agents.PPO):
    network = Net
"""


def defined(cell=CELL):
    exec(cell, names := {"__name__": "__main__"})
    return names


def test_a_class_keeps_its_hash_when_it_is_used_or_defined_again():
    names = defined()
    before = digest_of_object(names["Mine"])
    inspect.getmembers(names["Net"])
    copy.deepcopy(names["Net"]())
    names["score"] = 1.5  # A variable that is only called like one of its attributes.
    assert digest_of_object(names["Mine"]) == before
    assert digest_of_object(defined(f"# A comment.\n{CELL}")["Mine"]) == before


@pytest.mark.parametrize(
    "edit", [("= 4", "= 5"), ("2 * x", "2 + x"), ("Linear", "Bilinear"), ("7", "8"), ("PPO", "DMC")]
)
def test_any_edit_that_a_class_depends_on_changes_its_hash(edit):
    assert digest_of_object(defined(CELL.replace(*edit))["Mine"]) != digest_of_object(
        defined()["Mine"]
    )


@dataclass(slots=True)
class Slotted:
    value: object


def layer(number):
    made = torch.nn.Linear(1, 1, bias=False)
    made.weight.data.fill_(number)
    return made


@pytest.mark.parametrize(
    "holding",
    [
        layer,
        Slotted,
        lambda number: SimpleNamespace(weights=np.full(3, number)),
        lambda number: collections.deque([{"a": {number}}]),
        lambda number: functools.partial(max, (torch.relu, torch.tanh)[number]),
        lambda number: (np.sin, np.cos)[number],
        lambda number: layer(number).forward,
        lambda number: lambda: number,
        lambda number: agents.load(("easy", "medium")[number]),
    ],
)
def test_objects_have_one_hash_if_they_hold_the_same(holding):
    first, again, other = (digest_of_object(holding(number)) for number in (0, 0, 1))
    assert first == again != other


def test_what_cannot_be_looked_into_counts_by_its_identity():
    lock = threading.Lock()
    assert (
        digest_of_object([lock]) == digest_of_object([lock]) != digest_of_object([threading.Lock()])
    )
