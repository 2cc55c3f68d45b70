import agents


def evaluate(players=None, **settings):
    return agents.evaluate(players, progress=False, **settings)


def timeless(results):
    return {key: value for key, value in results.items() if key != "ms_per_move"}
