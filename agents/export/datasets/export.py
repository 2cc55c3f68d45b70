"""An export, from its settings to its files."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agents.export.datasets.config import ExportConfig
from agents.export.datasets.numpy_store import NumpyStore
from agents.export.datasets.played import Played
from agents.export.datasets.recorded import Recorded
from agents.export.datasets.rows import blocks, columns
from agents.export.datasets.source import Source, records_file
from agents.export.datasets.store import Store, drafted, require_room
from agents.runtime.terminal import ProgressBar, stopping_like_ctrl_c
from scopa_env import ENVIRONMENT_VERSION, InputError, Record, __version__, house_rules
from scopa_env.engine.rules.sizes import deal_length
from scopa_env.files import refuse_existing

FORMAT = 1


def export_dataset(sources: Any, **settings: Any) -> dict[str, Any]:
    """Write games to the folder `numpy=` or the Minari id `minari=`, and describe the result.

    The sources are one player or two, by name or as objects; or else records, as files or as
    objects. The settings are those of the command. Gives dataset.json's content, and `path`.
    """
    config = ExportConfig.parse(settings)
    store = _store(config)
    refuse_existing(store.path)
    with ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        source = _source(sources, config, stack)
        stack.enter_context(threadpool_limits(1, "blas"))
        with drafted(store.path) as draft:
            description = _write(source, store, draft, config)
    return description | {"path": str(store.path)}


def _store(config: ExportConfig) -> Store:
    if config.numpy is not None:
        return NumpyStore(config.numpy, config.history)
    from agents.export.datasets.minari_store import MinariStore

    return MinariStore(str(config.minari), config.reward, config.history)


def _source(sources: Any, config: ExportConfig, stack: ExitStack) -> Source:
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | os.PathLike)
    given = list(sources) if several else [sources]
    if not given:
        raise InputError("There is no source. Name a player such as greedy, or a file of records.")
    found = [one if isinstance(one, Record) else records_file(one) for one in given]
    if not (records := [one for one in found if one is not None]):
        return Played(given, config, stack)
    if len(records) < len(given):
        raise InputError(
            f"{given[found.index(None)]!r} is read as a player, and other sources are records. "
            "Export them apart. A file of records ends in .jsonl, or is written records:PATH."
        )
    return Recorded(records, config)


def _write(source: Source, store: Store, draft: Path, config: ExportConfig) -> dict[str, Any]:
    row_bytes, episodes, rows = columns(config.history).itemsize, 0, 0
    moves = (source.planned or 1) * source.usual_deals * deal_length(source.rules)
    require_room(draft, moves * row_bytes)
    unit = " deals" if source.episode == "deal" else " matches"
    with (
        ExitStack() as files,
        ProgressBar(
            total=source.planned, unit=unit, disable=not config.progress, leave=False, delay=1
        ) as bar,
    ):
        store.begin(draft, source, files)
        for logbook in source.logbooks():
            for block in blocks(logbook, config.history):
                require_room(draft, int(block.ends[-1]) * row_bytes)
                store.append(block)
                rows += int(block.ends[-1])
            episodes += len(logbook.games)
            bar.update(len(logbook.games))
        description = {
            "kind": "dataset",
            "format": FORMAT,
            "package_version": __version__,
            "environment_version": ENVIRONMENT_VERSION,
            "game": source.rules.game,
            "rules": house_rules(source.rules),
            "episode": source.episode,
            "reward": config.reward,
            "history": config.history,
            "episodes": episodes,
            "trajectories": episodes * source.rules.seats,
            "rows": rows,
            "players": source.names,
            **source.origin(),
        }
        store.finish(description)
    return description
