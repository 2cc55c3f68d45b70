"""Each shipped network's file size, and its time for a move on one thread of three runtimes.

python -m benchmarks.onnx_speed [MORE PLAYERS]

It needs Chromium, and `npm ci` in examples/javascript.
"""

import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import timeit
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

import agents
from agents.players.levels import WEIGHTS
from agents.players.onnx.format import inputs_of
from agents.players.onnx.runtime import session_of
from agents.players.outside.protocol import encode_view
from scopa_env import GAMES, Position, Rules, View

EXAMPLES = Path(__file__).parents[1] / "examples/javascript"
_DEALS, _PASSES = 5, 6
# The fastest pass counts. Building the inputs is timed too.
_MEASURE = f"""async (player, views) => {{
  const passes = [];
  while (passes.length < {_PASSES}) {{
    const started = performance.now();
    for (const view of views) await player.probabilities(view);
    passes.push((performance.now() - started) / views.length);
  }}
  return Math.min(...passes);
}}"""
_IN_NODE = f"""
import {{ readFileSync }} from "node:fs";
import * as ort from "onnxruntime-web";
import {{ loadPlayer }} from "./player.js";
const views = JSON.parse(readFileSync(0, "utf8"));
console.log(await ({_MEASURE})(await loadPlayer(ort, readFileSync(process.argv[1])), views));
"""
_IN_A_PAGE = f"""async ([file, requests]) => {{
  const [views, started] = [JSON.parse(requests), performance.now()];
  const ort = await import("/examples/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  const {{ loadPlayer }} = await import("/examples/player.js");
  const bytes = new Uint8Array(await (await fetch(file)).arrayBuffer());
  const player = await loadPlayer(ort, bytes);
  await player.probabilities(views[0]);
  return [performance.now() - started, await ({_MEASURE})(player, views)];
}}"""


def _views(name: str, rules: Rules) -> Iterator[View]:
    """Of whole deals of self-play, forced moves included."""
    player, generator = agents.load(name, rules.game, rules=rules), random.Random(0)
    for _ in range(_DEALS):
        position = Position.from_deck(generator.sample(rules.pack, len(rules.pack)), rules)
        while position.to_move is not None:
            yield (view := position.view(position.to_move))
            position = position.play(player.choose(view))


def _in_python(file: Path, views: list[View]) -> float:
    session = session_of(file.read_bytes())

    def play() -> None:
        for view in views:
            session.run(None, inputs_of(view))

    return 1000 * min(timeit.repeat(play, repeat=_PASSES, number=1)) / len(views)


def _in_node(file: Path, requests: str) -> float:
    command = ["node", "--input-type=module", "--eval", _IN_NODE, str(file)]
    return float(subprocess.check_output(command, input=requests, text=True, cwd=EXAMPLES))


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object, **__: object) -> None:
        pass


def _in_chromium(browser: Browser, file: Path, requests: str) -> Any:
    """The milliseconds from an empty page to the first move, and those of a later move."""
    handler = partial(_Quiet, directory=str(file.parent))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_page() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            return page.evaluate(_IN_A_PAGE, [file.name, requests])
        finally:
            server.shutdown()


def main() -> None:
    players: list[tuple[str, str | None]] = [
        (name, game)
        for game in GAMES
        for name in ("easy", "medium", "hard_net", str(WEIGHTS / game / "sparse.safetensors"))
    ]
    print(f"{'':38}    MB  gzip  ms: Python Node.js Chromium  first move")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(EXAMPLES)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, (name, game) in enumerate(players + [(name, None) for name in sys.argv[1:]]):
            about = agents.export_onnx(name, file := Path(folder, f"{number}.onnx"), game=game)
            views = list(_views(name, Rules(about["game"], **about["rules"])))
            requests = json.dumps([encode_view(view, 0) for view in views])
            sizes = file.stat().st_size / 1e6, len(gzip.compress(file.read_bytes())) / 1e6
            first, later = _in_chromium(browser, file, requests)
            times = _in_python(file, views), _in_node(file, requests), later
            figures = [f"{size:6.2f}" for size in sizes] + [f"{ms:9.1f}" for ms in times]
            label = f"{about['game']:18}{Path(name).stem:20}"
            print(label + "".join(figures) + f"{first:12.0f}", flush=True)


if __name__ == "__main__":
    main()
