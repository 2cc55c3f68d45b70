"""The examples that run a file in onnxruntime-web: the bot in Node.js, and the page in Chromium."""

import json
import re
import shlex
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import agents
from agents.players.levels import WEIGHTS
from agents.players.outside.protocol import decode_move, encode_view
from benchmarks.onnx_agreement import varied_views
from scopa_env import Move, Position, Rules, Views, parse_cards
from tests.agents.export.onnx.test_export import untrained
from tests.browsers import launch_chromium, require
from tests.helpers import ROOT, SAMPLES

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples/javascript"
BOT = ["node", str(EXAMPLES / "bot.js"), "bot.onnx"]
SEEDED = "let state = 5; Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;"


@pytest.fixture(autouse=True)
def _with_the_runtime():
    installed = shutil.which("node") and (EXAMPLES / "node_modules/onnxruntime-web").exists()
    require(installed, "Install Node.js, and run npm ci in examples/javascript.")


def answers(lines):
    result = subprocess.run(BOT, input="\n".join(lines), capture_output=True, text=True, timeout=99)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_evaluator_rates_the_bot_level_with_its_original():
    sparse = str(WEIGHTS / "scopa/sparse.safetensors")
    agents.export_onnx(sparse, "bot.onnx")
    players = [f"cmd:{shlex.join(BOT)}", sparse]
    [pairing] = agents.evaluate(players, deals=10, workers=1, out="out", progress=False)["pairings"]
    assert (pairing["deals"], pairing["margin_ci"]) == (10, [0, 0])


def test_the_bot_draws_by_its_networks_probabilities_and_outlives_bad_requests():
    rules, name = Rules("scopone", target=4), str(SAMPLES / "run_v2")
    agents.export_onnx(name, "bot.onnx")
    views = varied_views(rules, 100)
    requests = [encode_view(view, seed) for seed, view in enumerate(views)]
    bad = {
        "JSON": "{",
        "lacks seat": "{}",
        "is for scopone .*not scopa": json.dumps(requests[0] | {"game": "scopa"}),
        "is for .*not .*napola": json.dumps(requests[0] | {"rules": {"napola": True}}),
        "7X is not a card": json.dumps(requests[0] | {"table": ["7X"]}),
        "history does not lead": json.dumps(requests[20] | {"piles": requests[20]["piles"][::-1]}),
    }
    good = [json.dumps(request | {"want": ["probabilities"]}) for request in requests]
    again = [json.dumps(requests[0] | {"seed": seed % 60}) for seed in range(70)]
    replies = answers([*bad.values(), *good, *again])
    for message in bad:
        assert re.search(message, replies.pop(0)["error"])
    chances = np.concatenate([reply["probabilities"] for reply in replies[:100]])
    player = agents.load(name, rules.game, rules=rules)
    assert chances == pytest.approx(player.probabilities(Views.of(views)), abs=1e-5)
    drawn = [views[0].legal_moves.index(decode_move(reply)) for reply in replies[100:]]
    shares = np.bincount(drawn, minlength=len(views[0].legal_moves)) / len(drawn)
    assert shares == pytest.approx(replies[0]["probabilities"], abs=0.12)
    assert drawn[:10] == drawn[-10:]


@pytest.mark.parametrize(
    "network", [{"tokens": 8}, {"custom": "examples.recurrent.Recurrent"}], ids=["tokens", "gru"]
)
def test_a_network_that_pytorch_wrote_runs_there_too(network):
    name, views = f"sample:{untrained(Rules(), **network)}", varied_views(Rules(), 60)
    agents.export_onnx(name, "bot.onnx")
    requests = [json.dumps(encode_view(view, 0) | {"want": ["probabilities"]}) for view in views]
    found = np.concatenate([reply["probabilities"] for reply in answers(requests)])
    assert found == pytest.approx(agents.load(name).probabilities(Views.of(views)), abs=1e-5)


def test_the_bot_refuses_a_file_that_is_cut_short():
    Path("bot.onnx").write_bytes((SAMPLES / "onnx_v1/bot.onnx").read_bytes()[:5000])
    result = subprocess.run(BOT, input="", capture_output=True, text=True, timeout=99)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: The file is damaged")


@pytest.fixture
def site(tmp_path):
    """The example's folder on loopback, with the test's own bot.onnx."""
    for path in EXAMPLES.iterdir():
        if path.suffix != ".onnx":
            (tmp_path / path.name).symlink_to(path)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(site):
    """An error, or a request to anywhere else, fails the test."""
    faults = []
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.add_init_script(SEEDED)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: site in request.url or faults.append(request.url))
        yield page
    assert faults == []


def dealt_from(rules, table, moves):
    """The start of the deal that had this table and these plays."""
    size, cards = rules.seats * rules.hand_size, [move.card for move in moves]
    rounds = [cards[start : start + size] for start in range(0, len(cards), size)]
    hands = [
        card
        for dealt in rounds
        for seat in range(rules.seats)
        for card in dealt[seat :: rules.seats]
    ]
    return Position.from_deck([*hands[:size], *table, *hands[size:]], rules)


@pytest.mark.browser
def test_the_page_plays_whole_deals_offline_as_python_would(site, page):
    page.goto(site)
    expect(page.get_by_role("status")).to_contain_text("Write bot.onnx", timeout=60_000)
    for rules in map(Rules, ("scopa", "scopone_classico")):
        Path("bot.onnx").unlink(missing_ok=True)
        agents.export_onnx("hard_net", "bot.onnx", rules=rules)
        page.reload()
        finish = page.get_by_role("button", name="Let the bot finish")
        finish.wait_for()
        page.context.set_offline(True)
        table = parse_cards(page.locator("#table .card").all_inner_texts())
        *offered, _ = page.get_by_role("button").all_inner_texts()
        page.get_by_role("button", name=offered[-1], exact=True).click()
        finish.click()
        page.get_by_role("button", name="Deal again").wait_for()
        page.context.set_offline(False)

        lines = page.get_by_role("listitem").all_inner_texts()
        moves = [Move.parse(re.search(r": ([^,]*)", line)[1]) for line in lines]
        position, player = dealt_from(rules, table, moves), agents.load("hard_net", rules.game)
        assert offered == list(map(str, position.legal_moves))
        position = position.play(position.legal_moves[-1])
        while not position.done:
            position = position.play(player.choose(position.view(position.to_move)))
        assert lines == [
            f"Seat {play.seat}: {play.move}{', scopa' * play.scopa}" for play in position.history
        ]
        score = "Your side scores {}, and the other {}.".format(*position.score)
        assert page.get_by_role("status").inner_text() == score
