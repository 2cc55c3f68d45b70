"""Train a chat model with TRL's GRPO on single positions, rewarded by the values of `hard`.

pip install '.[trl]'
python -m examples.language_models.train_grpo scopa --steps 100 --out runs/grpo
python -m examples.language_models.rate_transformers scopa --model runs/grpo
"""

import os
import tempfile
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

import agents
from examples.harness import clean_exit, extra, game_parser, new_path, on_stop, within
from scopa_env import InputError, Positions, View, Views

# TRL would otherwise report each training run to Hugging Face.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
with extra("trl"):
    from datasets import Dataset
    from transformers import TrainerCallback
    from trl import GRPOConfig, GRPOTrainer

from examples.language_models.rate_transformers import SMALL_MODEL, open_model

# Each step compares this many replies to one position.
GROUP, TOKENS = 8, 16
# An illegal reply gets the reward of the worst move, less this many points.
PENALTY = 1.0


def choices_of(game: str, number: int, seed: int) -> Views:
    """Views with more than one move, from `greedy`'s play on decks that no evaluation uses."""
    games, greedy = Positions.deal(game, number, seed, domain="training"), agents.load("greedy")
    found = []
    while not games.done.all():
        found.append((views := games.views())[views.move_counts > 1])
        games = games.play(greedy.choose_batch(views))
    views = Views.join(found)
    return views[np.random.default_rng(seed).permutation(len(views))[:number]]


def make_dataset(game: str, number: int, seed: int, language: str = "en") -> Any:
    """A row for each position: its prompt, its line of notation, and each move's value."""
    teacher = agents.load("hard", game, seed)
    rows = []
    for view in tqdm(choices_of(game, number, seed), "Valuing positions", leave=False):
        values = teacher.values(view)
        rows.append(
            {
                "prompt": [{"role": "user", "content": view.prompt(language)}],
                "view": str(view),
                "values": [values[move] for move in view.legal_moves],
            }
        )
    return Dataset.from_list(rows)


def points_lost(reply: str, view: View, values: list[float]) -> float:
    """How many points a deal the reply's move is worse than the best."""
    try:
        return max(values) - values[view.index_of(view.parse_move(reply))]
    except InputError:
        return max(values) - min(values) + PENALTY


def reward(completions: list[Any], view: list[str], values: list[Any], **_: Any) -> list[Any]:
    """TRL passes each column of the data set by its name, with an entry for each completion."""
    return [
        -points_lost(messages[-1]["content"], View.parse(line), own)
        for messages, line, own in zip(completions, view, values, strict=True)
    ]


class Stopping(TrainerCallback):
    """Ends the training after the step in which its event is set."""

    def __init__(self) -> None:
        self.asked = Event()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= self.asked.is_set()


def main() -> None:
    parser = game_parser("Train a chat model with GRPO, and save it.")
    parser.add_argument("--model", default=SMALL_MODEL, help=f"(default {SMALL_MODEL})")
    parser.add_argument("--steps", type=within(int, 1, 10**5), default=100, help="(default 100)")
    parser.add_argument("--lr", type=within(float, 0, 1), default=1e-5, help="(default 1e-5)")
    parser.add_argument("--language", choices=("en", "it"), default="en", help="(default en)")
    parser.add_argument("--out", type=Path, help="the model's folder (default: dated, in runs/)")
    given = parser.parse_args()
    with clean_exit():
        out, stopping = new_path(given.out, "grpo"), Stopping()
        dataset = make_dataset(given.game, given.steps, given.seed, given.language)
        model, tokenizer = open_model(given.model, dtype="float32")
        # The folder gets its name only once the model in it is whole.
        with tempfile.TemporaryDirectory(dir=out.parent) as draft:
            settings = GRPOConfig(
                str(Path(draft, "model")),
                max_steps=given.steps,
                learning_rate=given.lr,
                per_device_train_batch_size=GROUP,
                num_generations=GROUP,
                max_completion_length=TOKENS,
                use_cpu=not torch.cuda.is_available(),
                save_strategy="no",
                report_to="none",
                seed=given.seed,
            )
            trainer = GRPOTrainer(
                model, reward, settings, dataset, processing_class=tokenizer, callbacks=[stopping]
            )
            with on_stop(lambda *_: stopping.asked.set()):
                trainer.train()
                model.save_pretrained(Path(draft, "model"))
                tokenizer.save_pretrained(Path(draft, "model"))
                Path(draft, "model").rename(out)
        print(f"Saved the model in {out}.")
        if stopping.asked.is_set():
            raise KeyboardInterrupt


if __name__ == "__main__":
    main()
