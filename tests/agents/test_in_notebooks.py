import copy
import json
import pickle
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
import yaml
from IPython.core.formatters import DisplayFormatter
from jupyter_client.manager import start_new_kernel

import agents
from agents.evaluation.reports.tables import plus_minus
from scopa_env import read_records
from tests.helpers import ROOT

NASTY = "<script>$a$ & b</script>"


def shown(value):
    return DisplayFormatter().format(value)[0]


def page(value):
    return ElementTree.fromstring(f"<div>{shown(value)['text/html']}</div>")


def rows(value):
    return [["".join(cell.itertext()) for cell in row] for row in page(value).iter("tr")]


@pytest.fixture
def results():
    return agents.evaluate(
        ["expert", "random"], names=[NASTY, "b"], deals=8, out="out", progress=False
    )


def test_an_evaluation_shows_its_margins_with_intervals_and_escapes_names(results):
    assert rows(results)[1][:4] == [NASTY, "b", "8", plus_minus(results["pairings"][0])]
    assert page(results).find(".//script") is None
    assert "Ratings" not in shown(results)["text/html"]
    assert "$a$" not in shown(results)["text/html"]


def test_an_evaluation_is_stored_and_compared_as_a_plain_dict(results):
    plain = json.loads(Path("out/results.json").read_text())
    assert results == plain == json.loads(json.dumps(results))
    assert yaml.safe_load(yaml.safe_dump(results)) == yaml.safe_load(yaml.dump(results)) == plain
    assert pickle.loads(pickle.dumps(results)) == copy.deepcopy(results) == plain
    assert b"agents" not in pickle.dumps(results)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"game": "scopone", "against": ["greedy"], "crossplay": True}, "Self-play less cross"),
        ({"against": ["greedy", "expert"]}, "mean over the references"),
        ({"game": "scopa_tiny"}, "best response gains"),
        ({"matches": 4, "deals": None}, "wins, 95%"),
    ],
)
def test_an_evaluation_shows_what_its_design_adds(settings, words):
    results = agents.evaluate(["expert", "random"], **{"deals": 4, "progress": False} | settings)
    assert words in "".join(page(results).itertext())


def test_a_run_and_a_comparison_show_their_tables():
    run = agents.train(deals=32, evaluations=0, evaluation_deals=8, out="a&b", progress=False)
    assert ["greedy", plus_minus(run.strength["greedy"])] in [row[:2] for row in rows(run)]
    comparison = agents.compare("a&b", "paper", names=[NASTY], progress=False)
    assert rows(comparison)[1][:2] == [NASTY, "1"]
    assert comparison["folder"] == "paper"


def test_advice_and_a_review_show_what_they_print():
    advice = agents.advise("hand 7d 1c 3s; table 4d 3b 9s 10c", "easy", looks=2)
    agents.evaluate(deals=2, records=True, out="two", progress=False)
    review = agents.review(next(read_records("two/records/0-1.jsonl")), "easy", seat=1)
    for value in (advice, review):
        assert shown(value)["text/plain"] == str(value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "file"),
    [
        ("agents.train(minutes=10, threads=2, out='out')", "checkpoint.safetensors"),
        ("agents.evaluate(deals=10**7, workers=2, out='out')", "results.json"),
    ],
    ids=["train", "evaluate"],
)
def test_interrupting_a_kernel_stops_the_work_and_running_again_goes_on(call, file, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(Path("profile").resolve()))
    manager, client = start_new_kernel(startup_timeout=300)
    try:
        for _ in range(2):
            client.execute(f"import agents; {call}")
            deadline = time.monotonic() + 600
            while "%|" not in client.get_iopub_msg(timeout=600)["content"].get("text", ""):
                assert time.monotonic() < deadline
            manager.interrupt_kernel()
            while "ename" not in (error := client.get_iopub_msg(timeout=300)["content"]):
                pass
            assert (error["ename"], error["evalue"][:8]) == ("KeyboardInterrupt", "Stopped.")
            while client.get_iopub_msg(timeout=60)["content"].get("execution_state") != "idle":
                pass
            assert Path("out", file).is_file()
            assert not psutil.Process(manager.provisioner.pid).children()
            time.sleep(1)  # A kernel drops the requests that come right after an error.
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
