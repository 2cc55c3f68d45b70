from scopa_env import TextPlayer


def load():
    """It fails at first with 7D in sight, and again if 7C is in sight too."""

    def reply(prompt):
        fails = "7D" in prompt and ("refused" not in prompt or "7C" in prompt)
        return "I pass." if fails else "Move: 1"

    return TextPlayer(lambda prompts: [*map(reply, prompts)], "careless", batch_size=2)
