"""The examples for language models. They download HuggingFaceTB/SmolLM2-135M-Instruct."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import agents
from examples.language_models import rate_openai, rate_transformers, train_grpo
from examples.language_models.rate_transformers import SMALL_MODEL
from scopa_env import View, Views

LINES = ["scopa; hand 7D 1C 3S; table 4D 3B 9S 10C", "scopa; hand 4C 7C 2B; table 6D 1C 3S 4B"]


def run(example, monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["example", *map(str, words)])
    example.main()


def replies_in_the_results():
    [path] = Path("results").glob("*/results.json")
    results = json.loads(path.read_text())
    assert results["complete"]
    return results["pairings"][0]["replies"]["a"]


def test_a_real_model_gives_legal_moves():
    player = rate_transformers.load(SMALL_MODEL, tokens=10)
    player.choose_batch(Views.of(map(View.parse, LINES)))
    assert player.replies > player.illegal_replies
    assert player.name == "SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """The real model's architecture and chat template, with few words and random weights."""
    folder, prompt = tmp_path_factory.mktemp("tiny"), View.parse(LINES[0]).prompt()
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL).train_new_from_iterator([prompt], 600)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "head_dim": 8, "vocab_size": len(tokenizer)}
    ones = dict.fromkeys(["num_hidden_layers", "num_attention_heads", "num_key_value_heads"], 1)
    config = AutoConfig.from_pretrained(SMALL_MODEL, **sizes, **ones)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.float32).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_grpo_trains_for_a_few_steps_and_the_saved_model_is_rated(tiny_model, monkeypatch):
    # Random weights name no move, and equal rewards teach nothing. So a reply's length picks one.
    def by_length(view, text):
        return view.legal_moves[len(text) % len(view.legal_moves)]

    with monkeypatch.context() as patch:
        patch.setattr(View, "parse_move", by_length)
        run(train_grpo, patch, "--model", tiny_model, "--steps=3", "--lr=0.01", "--out=runs/new")
    assert [path.name for path in Path("runs").iterdir()] == ["new"]
    old, new = (AutoModelForCausalLM.from_pretrained(path) for path in (tiny_model, "runs/new"))
    assert not torch.equal(old.lm_head.weight, new.lm_head.weight)

    run(rate_transformers, monkeypatch, "scopa_tiny", "--model=runs/new", "--deals=2", "--tokens=2")
    replies = replies_in_the_results()
    assert replies["given"] == replies["illegal"] == 2 * replies["random_moves"] > 0


def test_the_reward_is_what_a_move_loses_by_hards_values():
    rows = train_grpo.make_dataset("scopa", 4, 0)
    for row in rows:
        view, values = View.parse(row["view"]), row["values"]
        assert row["prompt"][0]["content"] == view.prompt()
        assert len(values) == len(view.legal_moves) > 1
        texts = [*(f"Move: {n}" for n in range(1, len(values) + 1)), "I pass."]
        completions = [[{"role": "assistant", "content": text}] for text in texts]
        columns = {name: [row[name]] * len(texts) for name in row}
        *legal, illegal = train_grpo.reward(completions, **columns)
        assert legal == pytest.approx([value - max(values) for value in values])
        assert illegal == pytest.approx(min(legal) - 1)
    first = View.parse(rows[0]["view"])
    assert rows[0]["values"] == pytest.approx([*agents.load("hard").values(first).values()])


def test_a_folder_without_safetensors_is_refused(tiny_model, monkeypatch):
    AutoTokenizer.from_pretrained(tiny_model).save_pretrained("pickled")
    AutoConfig.from_pretrained(tiny_model).save_pretrained("pickled")
    torch.save({}, "pickled/pytorch_model.bin")
    with pytest.raises(SystemExit, match="Cannot load the model 'pickled'"):
        run(rate_transformers, monkeypatch, "--model=pickled")


class Endpoint(BaseHTTPRequestHandler):
    """The model "stubborn" answers only when it is asked again. There is no other."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        content = "**Move: 1**" if "refused" in request["messages"][0]["content"] else None
        known = (self.path, request["model"]) == ("/v1/chat/completions", "stubborn")
        choice = {"index": 0, "message": {"role": "assistant", "content": content}}
        body = {"choices": [choice]} if known else {"error": {"message": "No such model."}}
        self.send_response(200 if known or request["model"] == "empty" else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.keys, server.url = set(), f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_model_is_rated_through_an_endpoint(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    run(
        rate_openai,
        monkeypatch,
        "scopa_small",
        "--url",
        endpoint.url,
        "--model=stubborn",
        "--deals=2",
    )
    replies = replies_in_the_results()
    assert (replies["illegal_share"], replies["random_moves"]) == (0.5, 0)
    assert endpoint.keys == {"Bearer made-up"}
    assert not any(b"made-up" in path.read_bytes() for path in Path().rglob("*.json"))


@pytest.mark.parametrize(("model", "cause"), [("other", "No such model"), ("empty", "no chat")])
def test_an_endpoint_that_fails_ends_with_its_cause(model, cause, endpoint, monkeypatch):
    with pytest.raises(SystemExit, match=f"{cause}.*Check --url"):
        run(rate_openai, monkeypatch, "--url", endpoint.url, "--model", model)
    assert not Path("results").exists()
