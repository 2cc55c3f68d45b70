"""Rate a chat model of Hugging Face's transformers, from the hub or from a folder.

pip install '.[transformers]'
python -m examples.language_models.rate_transformers scopa --model NAME
"""

from pathlib import Path
from typing import Any

import torch

from examples.harness import clean_exit, extra
from examples.language_models.rating import rate, rating_parser, with_progress
from scopa_env import InputError, TextPlayer

with extra("transformers"):
    from transformers import AutoModelForCausalLM, AutoTokenizer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 32


def open_model(name: str, dtype: str = "auto") -> tuple[Any, Any]:
    """A model and its tokenizer. Only safetensors are read, and none of a model's own code."""
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(
            name, padding_side="left", trust_remote_code=False
        )
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the model {name!r}: {str(error).splitlines()[0]} "
            "Give a model's name on the hub, or its folder."
        ) from None
    if not tokenizer.chat_template:
        raise InputError(f"{name} has no chat template. Give a model that was tuned for chat.")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return model, tokenizer


def load(name: str, language: str = "en", tokens: int = TOKENS) -> TextPlayer:
    """The model as a player. It decodes greedily, so an evaluation can be repeated."""
    model, tokenizer = open_model(name)
    model.to("cuda" if torch.cuda.is_available() else "cpu")

    def reply(prompts: list[str]) -> list[str]:
        inputs = tokenizer.apply_chat_template(
            [[{"role": "user", "content": prompt}] for prompt in prompts],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        ).to(model.device)
        written = model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        new_tokens = written[:, inputs["input_ids"].shape[1] :]
        return list(tokenizer.batch_decode(new_tokens, skip_special_tokens=True))

    return TextPlayer(with_progress(reply), Path(name).name, language=language, batch_size=16)


def main() -> None:
    parser = rating_parser("Rate a model of transformers.", TOKENS)
    parser.add_argument("--model", default=SMALL_MODEL, help=f"(default {SMALL_MODEL})")
    given = parser.parse_args()
    with clean_exit():
        rate(load(given.model, given.language, given.tokens), given)


if __name__ == "__main__":
    main()
