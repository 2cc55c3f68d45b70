from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import ray

from tests.libraries.no_ray import RayStarted, forbid_start, refuse


def ways_to_start(module):
    return [module.init, module._private.worker.init, module._private.node.Node.__init__]


def test_the_guard_stops_every_start_of_a_mock():
    start = Mock()
    node = SimpleNamespace(Node=type("Node", (), {"__init__": start}))
    private = SimpleNamespace(worker=SimpleNamespace(init=start), node=node)
    mock = SimpleNamespace(init=start, _private=private)
    forbid_start(mock)
    for way in ways_to_start(mock):
        with pytest.raises(RayStarted):
            way()
    start.assert_not_called()


def test_the_guard_is_on_the_real_ray():
    assert ways_to_start(ray) == [refuse] * 3
