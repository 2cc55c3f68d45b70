import sys
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("extra", "module"), [("sb3", "stable_baselines3.common.vec_env"), ("torchrl", "tensordict")]
)
def test_without_its_library_an_adapter_names_the_extra(extra, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"scopa_env.adapters.{extra}", raising=False)
    with pytest.raises(ImportError, match=rf"pip install '\.\[{extra}\]'"):
        import_module(f"scopa_env.adapters.{extra}")
