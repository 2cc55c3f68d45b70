import json
from pathlib import Path

import numpy as np

import agents
from tests import reference


def read(folder):
    arrays = {path.stem: np.load(path, mmap_mode="r") for path in Path(folder).glob("*.npy")}
    return arrays, json.loads(Path(folder, "dataset.json").read_text())


def export(sources, out="out", **settings):
    agents.export_dataset(sources, numpy=out, progress=False, **settings)
    return read(out)


def trajectories(arrays):
    cuts = np.flatnonzero(arrays["terminated"])[:-1] + 1
    parts = {name: np.split(np.asarray(array), cuts) for name, array in arrays.items()}
    return [dict(zip(parts, values, strict=True)) for values in zip(*parts.values(), strict=True)]


def deck_of(rules, seed, episode):
    return reference.dealt_deck(rules, seed, stream=episode, domain=1)
