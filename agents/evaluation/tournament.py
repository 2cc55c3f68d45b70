"""A round robin, from its settings to its files."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.entrants import Entrant
from agents.evaluation.exploitability import exploitability_of, lacks_exploitability
from agents.evaluation.journal import MANIFEST, Journal, read_manifest, write_manifest
from agents.evaluation.pairing import play_pairing
from agents.evaluation.report import html_report
from agents.evaluation.results import Results, gather
from agents.evaluation.tables import csv_table, text_report
from agents.jobs.folders import dated_folder, locked, refuse_if_used, resume_hint
from agents.jobs.processes import current_group
from agents.jobs.resuming import refuse_missing_files, refuse_unnamed_code, same_but_for_files
from agents.jobs.settings import user_path
from agents.jobs.signals import deferred_stop, stopping_like_ctrl_c
from agents.outside.faults import PlayerError
from agents.outside.python import name_of
from agents.outside.watched import Failure
from scopa_env import InputError
from scopa_env.internal import numbered_levels, write_atomically

FILES = ("results.json", "results.csv", "report.html", MANIFEST, "outcomes", "records")
_FREE_ON_RESUME = {
    "workers", "time_limit", "start_limit", "deals", "matches", "records", "exploitability"
}  # fmt: skip


def evaluate(players: Sequence[Any] | None = None, **settings: Any) -> Results:
    """Play a round robin on duplicate deals, write its files, and give results.json's content.

    A player is a name or an object with `choose(view)`. The settings are those of the command.
    If a player fails, the others play on, the results are written, and PlayerError is raised.
    """
    objects: dict[int, Any] = {}
    if isinstance(players, list | tuple):
        objects = {n: p for n, p in enumerate(players) if not isinstance(p, str | os.PathLike)}
        players = [name_of(p) if n in objects else p for n, p in enumerate(players)]
    if players is not None:
        settings["players"] = players
    config, stored = _configure(settings)

    with ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        entrants, roster = _enter(current_group().share(config), objects, stack)
        if stored is not None and _weights(stored) != _weights(roster):
            raise InputError(
                f"A player's weights have changed since {config.resume} was started. "
                "Put the old file back, or start afresh in another folder."
            )
        given = config.resume or config.out
        folder = user_path(given) if given else dated_folder("results", config.game)
        stack.enter_context(locked(folder, () if config.resume else FILES))
        if stored is not None:  # It holds the exploitabilities that have been worked out.
            roster = [old | new for old, new in zip(stored, roster, strict=True)]
        _save_manifest(folder, config, roster)
        return _play(config, entrants, roster, folder)


def help_evaluate() -> None:
    """What the processes after the first do."""
    config: EvaluateConfig = current_group().share(None)
    with ExitStack() as stack:
        entrants, roster = _enter(config, {}, stack)
        failures: list[Failure] = []
        _round_robin(config, entrants, dict.fromkeys(_pairs(entrants)), failures)
        _add_exploitability(config, entrants, roster, failures, None)


def _enter(
    config: EvaluateConfig, objects: dict[int, Any], stack: ExitStack
) -> tuple[list[Entrant], list[dict[str, Any]]]:
    """The players, ready to play, and what the results say of them."""
    entrants = []
    for index, name in enumerate(config.players):
        entrants.append(Entrant(name, config, objects.get(index)))
        stack.callback(entrants[-1].close)
    roster = [{"name": one.name, "weights_sha256": one.weights} for one in entrants]
    if any(other != roster for other in current_group().gather(roster)):
        raise InputError("A player's weights differ between processes. Give each the same files.")
    stack.enter_context(threadpool_limits(1, "blas"))
    return entrants, roster


def _save_manifest(folder: Path, config: EvaluateConfig, roster: list[dict[str, Any]]) -> None:
    write_manifest(folder, config.model_dump(exclude={"out", "resume", "progress"}), roster)


def _weights(roster: list[dict[str, Any]]) -> list[Any]:
    return [player.get("weights_sha256") for player in roster]


def _pairs(entrants: list[Entrant]) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(len(entrants)), 2))


def _configure(settings: dict[str, Any]) -> tuple[EvaluateConfig, list[dict[str, Any]] | None]:
    """The settings in force and, when resuming, the players as they were."""
    if settings.get("resume") is None:
        config = EvaluateConfig.parse(settings)
        refuse_if_used(config.out, FILES)
        return config, None
    stored, roster = read_manifest(user_path(settings["resume"]))
    before = EvaluateConfig.parse(stored)
    moved = {"players"} if same_but_for_files(before.players, settings.get("players")) else set()
    config = EvaluateConfig.resumed(stored, settings, _FREE_ON_RESUME | moved)
    refuse_unnamed_code(before.players, "players", settings)
    refuse_missing_files(before.players, "players", settings)
    if config.samples < before.samples or (config.matches is None) != (before.matches is None):
        unit = "deals" if before.matches is None else "matches"
        raise InputError(f"Resuming can keep or raise {unit}={before.samples}, and nothing else.")
    return config, roster


def _failed(entrant: Entrant, failures: list[Failure]) -> bool:
    return any(entrant.fields(failure.culprit) for failure in failures)


def _round_robin(
    config: EvaluateConfig,
    entrants: list[Entrant],
    journals: Mapping[tuple[int, int], Journal | None],
    failures: list[Failure],
) -> None:
    """Play every pairing whose players have not failed, and note those that do."""
    total, unit = len(journals) * config.samples, " seeds" if config.matches else " decks"
    hidden = not config.progress or current_group().index > 0
    with tqdm(total=total, unit=unit, disable=hidden, leave=False, delay=1) as bar:
        for (first, second), journal in journals.items():
            a, b = entrants[first], entrants[second]
            if not _failed(a, failures) and not _failed(b, failures):
                bar.set_description(f"{a.name[-20:]} v {b.name[-20:]}", refresh=False)
                try:
                    play_pairing(config, a, b, journal, bar.update)
                except Failure as failure:
                    failures.append(failure)


def _add_exploitability(
    config: EvaluateConfig,
    entrants: list[Entrant],
    roster: list[dict[str, Any]],
    failures: list[Failure],
    folder: Path | None,
) -> None:
    """To each entry of the roster that lacks it. Only process 0 has a folder."""
    if not config.wants_exploitability:
        return
    lacking = current_group().share(list(map(lacks_exploitability, roster)))
    for entrant, entry in itertools.compress(zip(entrants, roster, strict=True), lacking):
        try:
            if not _failed(entrant, failures):
                entry |= exploitability_of(entrant, config)
        except Failure as failure:
            failures.append(failure)
        if folder is not None:
            _save_manifest(folder, config, roster)


def _play(
    config: EvaluateConfig, entrants: list[Entrant], roster: list[dict[str, Any]], folder: Path
) -> Results:
    journals = {pair: Journal(folder, pair, config.records) for pair in _pairs(entrants)}
    failures: list[Failure] = []
    stopped = KeyboardInterrupt(f"Stopped. {resume_hint(folder)}")
    try:
        _round_robin(config, entrants, journals, failures)
        _add_exploitability(config, entrants, roster, failures, folder)
    except KeyboardInterrupt:
        raise stopped from None
    finally:
        with deferred_stop() as asked_to_stop:
            levels = numbered_levels(one.name for one in entrants if one.copyable)
            faults = [failure.details for failure in failures]
            results = gather(config, roster, levels, journals, faults)
            write_atomically(folder / "results.json", json.dumps(results, indent=2) + "\n")
            write_atomically(folder / "results.csv", csv_table(results))
            write_atomically(folder / "report.html", html_report(results))
    if asked_to_stop.is_set():
        raise stopped
    if config.progress:
        print(
            f"{text_report(results)}\n\nWrote results.json, results.csv and report.html in {folder}"
        )
    if failures:
        kept = f"The finished results are kept. {resume_hint(folder)}"
        raise PlayerError("\n".join([*map(str, failures), kept])) from failures[0].__cause__
    return results
