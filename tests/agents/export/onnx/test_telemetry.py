"""onnxruntime's native builds report their use, unless they are told not to before they load."""

import ast
import json
import re

import pytest

from tests.helpers import ROOT

SWITCH = "ORT_DISABLE_TELEMETRY"
TURNING_OFF = {f"os.environ['{SWITCH}'] = '1'", f"os.environ.setdefault('{SWITCH}', '1')"}
FOLDERS = ["agents", "benchmarks", "docs", "docs_tools", "examples", "scopa_env", "scopa_table"]
NATIVE_JAVASCRIPT = re.compile(r"""["'/]onnxruntime-(node|react-native)\b""")


def texts(*suffixes):
    """The name and the text of each such file that users run or copy from."""
    paths = [*ROOT.iterdir(), *(path for name in FOLDERS for path in (ROOT / name).rglob("*"))]
    for path in paths:
        if path.suffix in suffixes and "node_modules" not in path.parts:
            yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def programs():
    """Every Python file, and every sample on its own, since a reader may copy just that."""
    yield from texts(".py")
    for name, text in texts(".md"):
        for code in re.findall(r"```python\n(.*?)```", text, re.S):
            yield name, code


def imported(node):
    match node:
        case ast.Import(names=aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module=str(module), level=0):
            return [module]
        case ast.Call(func=function, args=[ast.Constant(value=str(module)), *_]):
            return (
                [module] if ast.unparse(function).endswith(("import_module", "__import__")) else []
            )
    return []


def loads_with_telemetry(code):
    """Whether it imports onnxruntime before a top-level statement has turned telemetry off."""
    for statement in ast.parse(code).body:
        if ast.unparse(statement) in TURNING_OFF:
            return False
        modules = (module for node in ast.walk(statement) for module in imported(node))
        if any(module.partition(".")[0] == "onnxruntime" for module in modules):
            return True
    return False


def test_no_sample_or_program_imports_onnxruntime_before_turning_telemetry_off():
    users = [(name, code) for name, code in programs() if "onnxruntime" in code]
    assert {"docs/guides/exporting/onnx.md", "agents/players/onnx/runtime.py"} <= dict(users).keys()
    assert [name for name, code in users if loads_with_telemetry(code)] == []


@pytest.mark.parametrize(
    "code",
    [
        "import numpy, onnxruntime as ort",
        "from onnxruntime.capi import _pybind_state",
        "importlib.import_module('onnxruntime')",
        "def run():\n    import onnxruntime",
        f"import onnxruntime\nos.environ['{SWITCH}'] = '1'",
        f"os.environ['{SWITCH}'] = '0'\nimport onnxruntime",
        f"# os.environ['{SWITCH}'] = '1'\nimport onnxruntime",
        f"if quiet:\n    os.environ['{SWITCH}'] = '1'\nimport onnxruntime",
    ],
)
def test_an_early_import_is_noticed(code):
    assert loads_with_telemetry(code)


def test_javascript_uses_only_the_webassembly_build_which_has_no_telemetry():
    sources = texts(".js", ".mjs", ".html", ".md", ".py")
    assert [name for name, text in sources if NATIVE_JAVASCRIPT.search(text)] == []
    lock = json.loads((ROOT / "examples/javascript/package-lock.json").read_text())
    installed = {path.rpartition("/")[2] for path in lock["packages"] if "onnxruntime" in path}
    assert installed == {"onnxruntime-common", "onnxruntime-web"}
