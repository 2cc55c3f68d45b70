"""Rate a model behind any OpenAI-compatible endpoint, such as that of vLLM, llama.cpp or Ollama.

pip install '.[openai]'
python -m examples.language_models.rate_openai scopa --url http://127.0.0.1:8000/v1 --model NAME

If the endpoint needs a key, put it in OPENAI_API_KEY. It is sent to the address that you give.
"""

import os
from multiprocessing.pool import ThreadPool

from examples.harness import clean_exit, extra
from examples.language_models.rating import rate, rating_parser, with_progress
from scopa_env import InputError, TextPlayer

with extra("openai"):
    import openai

TOKENS, REQUESTS_AT_ONCE = 2048, 8


def connect(url: str, model: str, language: str = "en", tokens: int = TOKENS) -> TextPlayer:
    """The model as a player. A first short request shows that the endpoint answers."""
    client = openai.OpenAI(base_url=url, api_key=os.environ.get("OPENAI_API_KEY") or "none")

    def ask(prompt: str) -> str | None:
        try:
            completion = client.chat.completions.create(
                model=model,
                messages=[{"role": "user", "content": prompt}],
                max_completion_tokens=tokens,
            )
        except openai.OpenAIError as error:
            # The client has tried again already. This must not count as the model's illegal reply.
            raise InputError(
                f"{url} gave no reply: {error!s:.300} Check --url, --model and OPENAI_API_KEY."
            ) from None
        if not getattr(completion, "choices", None):
            raise InputError(
                f"{url} gave no chat completion. Check --url, which often ends in /v1."
            )
        return completion.choices[0].message.content

    def reply(prompts: list[str]) -> list[str | None]:
        # Unlike an executor's, these threads do not hold up a Ctrl-C.
        with ThreadPool(REQUESTS_AT_ONCE) as pool:
            return pool.map(ask, prompts, chunksize=1)

    ask("Reply with OK.")
    return TextPlayer(with_progress(reply), model, language=language)


def main() -> None:
    parser = rating_parser("Rate a model behind an OpenAI-compatible endpoint.", TOKENS)
    parser.add_argument("--url", required=True, help="such as http://127.0.0.1:8000/v1")
    parser.add_argument("--model", required=True, help="its name at that endpoint")
    given = parser.parse_args()
    with clean_exit():
        rate(connect(given.url, given.model, given.language, given.tokens), given)


if __name__ == "__main__":
    main()
