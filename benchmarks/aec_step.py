"""Where the time of a step goes in PettingZoo's usual loop, under random legal play.

python -m benchmarks.aec_step
"""

import random
import timeit
from collections import Counter
from time import perf_counter_ns as now

import scopa_env
from benchmarks import peers

DEALS = 5000


def main() -> None:
    env = scopa_env.env("scopone")
    peers.aec(env)()
    clock = min(timeit.repeat(now, number=10**5, repeat=5)) * 10**4
    spent, steps = Counter[str](), 0

    def note(part: str, start: int, end: int) -> None:
        spent[part] += round(end - start - clock)

    for _ in range(DEALS):
        start = now()
        env.reset()
        note("starting and ending episodes", start, now())
        for _ in env.agent_iter():
            start = now()
            observation, _, terminated, _, _ = env.last()
            if terminated:
                env.step(None)
                note("starting and ending episodes", start, now())
                continue
            observed = now()
            action = random.choice(observation["action_mask"].nonzero()[0].tolist())
            chosen = now()
            env.step(action)
            note("step", chosen, now())
            note("last", start, observed)
            note("the random player", observed, chosen)
            steps += 1
    for part, nanoseconds in spent.most_common():
        print(f"{part:30}{nanoseconds / steps:6.0f} ns{nanoseconds / spent.total():6.0%}")


if __name__ == "__main__":
    main()
