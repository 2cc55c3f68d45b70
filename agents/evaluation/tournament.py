"""An evaluation, from its settings to its files."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agents.evaluation.chunks import Cast
from agents.evaluation.citation import citations
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.design import Pairing, pairings_of
from agents.evaluation.entrants import Entrant, Team
from agents.evaluation.exploitability import exploitabilities_of, lacks_exploitability
from agents.evaluation.journal import Journal, write_manifest
from agents.evaluation.pairing import play_pairing
from agents.evaluation.report import html_report
from agents.evaluation.results import Results, gather
from agents.evaluation.spreadsheet import csv_table
from agents.evaluation.starting import FILES, plan
from agents.evaluation.tables import text_report
from agents.jobs.folders import dated_folder, locked, resume_hint
from agents.jobs.processes import current_group
from agents.jobs.progress import ProgressBar
from agents.jobs.settings import user_path
from agents.jobs.signals import deferred_stop, stopping_like_ctrl_c
from agents.outside.faults import PlayerError
from agents.outside.watched import Failure
from scopa_env import InputError
from scopa_env.internal import Levels, write_atomically


def evaluate(players: Sequence[Any] | None = None, **settings: Any) -> Results:
    """Play a tournament on duplicate deals, write its files, and give results.json's content.

    A player is a name or an object with `choose(view)`. The settings are those of the command.
    If a player fails, the others play on, the results are written, and PlayerError is raised.
    """
    planned = plan(settings if players is None else settings | {"players": players})
    config = planned.config
    with ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        _, levels = current_group().share((config, planned.levels))
        tournament = _enter(config, levels, planned.objects, stack)
        for place, old in planned.stored.items():
            new = tournament.roster[place]
            if old.get("weights_sha256") != new["weights_sha256"]:
                raise InputError(
                    f"A player's weights have changed since {config.resume} was started: "
                    f"{new['name']}. Put the old file back, or start afresh in another folder. "
                    "If files have only moved, list them in their old order, before any newcomer."
                )
            # It holds the exploitabilities that have been worked out.
            tournament.roster[place] = {key: old[key] for key in old if key != "player"} | new
        given = config.resume or config.out
        folder = user_path(given) if given else dated_folder("results", config.game)
        stack.enter_context(locked(folder, () if config.resume else FILES))
        tournament.save_manifest(folder)
        return _play(tournament, folder)


def help_evaluate() -> None:
    """What the processes after the first do."""
    shared: tuple[EvaluateConfig, Levels] = current_group().share(None)
    config, levels = shared
    with ExitStack() as stack:
        tournament = _enter(config, levels, {}, stack)
        tournament.play(dict.fromkeys(pairings_of(config)))
        tournament.add_exploitability(None)


@dataclass
class _Tournament:
    config: EvaluateConfig
    levels: Levels
    entrants: list[Entrant]
    judge: Entrant | None
    roster: list[dict[str, Any]]  # what the results say of the entrants
    failures: list[Failure] = field(default_factory=list)

    def save_manifest(self, folder: Path) -> None:
        settings = self.config.model_dump(exclude={"out", "resume", "progress"})
        write_manifest(folder, settings, self.roster, self.levels)

    def _failed(self, entrant: Entrant) -> bool:
        return any(entrant.fields(failure.culprit) for failure in self.failures)

    def play(self, journals: Mapping[Pairing, Journal | None]) -> None:
        """Play every pairing whose players have not failed, and note those that do."""
        config, entrants = self.config, self.entrants
        total = sum(pairing.config.samples for pairing in journals)
        unit = " seeds" if config.matches else " decks"
        hidden = not config.progress or current_group().index > 0
        with ProgressBar(total=total, unit=unit, disable=hidden, leave=False, delay=1) as bar:
            for pairing, journal in journals.items():
                a, b = Team([entrants[n] for n in pairing.team]), Team([entrants[pairing.b]])
                cast = Cast(a, b, self.judge)
                if not any(map(self._failed, cast.entrants)):
                    names = (config.labels[place][-20:] for place in (pairing.a, pairing.b))
                    bar.set_description(" v ".join(names), refresh=False)
                    try:
                        play_pairing(pairing.config, cast, journal, bar.update)
                    except Failure as failure:
                        self.failures.append(failure)

    def add_exploitability(self, folder: Path | None) -> None:
        """To each player that lacks it, and to no reference. Only process 0 has a folder."""
        players = range(len(self.config.players))
        lacking = [n for n in players if lacks_exploitability(self.roster[n], self.config)]
        for place in current_group().share(lacking):
            try:
                if not self._failed(self.entrants[place]):
                    self.roster[place] |= exploitabilities_of(self.entrants[place], self.config)
            except Failure as failure:
                self.failures.append(failure)
            if folder is not None:
                self.save_manifest(folder)


def _enter(
    config: EvaluateConfig, levels: Levels, objects: dict[int, Any], stack: ExitStack
) -> _Tournament:
    def enter(name: str, given: Any = None) -> Entrant:
        return stack.enter_context(closing(Entrant(name, config, levels, given)))

    entrants = [enter(name, objects.get(place)) for place, name in enumerate(config.entrants)]
    for one in entrants[: len(config.players)] if config.crossplay else ():
        if len(one.member_names) > 1:
            raise InputError(
                f"{one.name!r} is a pair already. For cross-play, list its two players."
            )
    judge = enter(config.agreement) if config.agreement else None
    roster = [
        {"name": label, "weights_sha256": one.weights}
        | ({} if label == one.name else {"player": one.name})
        for label, one in zip(config.labels, entrants, strict=True)
    ]
    if any(other != roster for other in current_group().gather(roster)):
        raise InputError("A player's weights differ between processes. Give each the same files.")
    stack.enter_context(threadpool_limits(1, "blas"))
    return _Tournament(config, levels, entrants, judge, roster)


def _play(tournament: _Tournament, folder: Path) -> Results:
    config, failures = tournament.config, tournament.failures
    journals = {
        one: Journal(folder, one.stem, config.records, config.luck) for one in pairings_of(config)
    }
    stopped = KeyboardInterrupt(f"Stopped. {resume_hint(folder)}")
    try:
        tournament.play(journals)
        tournament.add_exploitability(folder)
    except KeyboardInterrupt:
        raise stopped from None
    finally:
        with deferred_stop() as asked_to_stop:
            faults = [failure.details for failure in failures]
            results = gather(
                config, tournament.roster, tournament.entrants, journals, faults, tournament.levels
            )
            results |= {"citations": citations(results)} if config.suite else {}
            write_atomically(folder / "results.json", json.dumps(results, indent=2) + "\n")
            write_atomically(folder / "results.csv", csv_table(results))
            write_atomically(folder / "report.html", html_report(results))
    if asked_to_stop.is_set():
        raise stopped
    if config.progress:
        wrote = f"Wrote results.json, results.csv and report.html in {folder}"
        print(text_report(results), wrote, *results.get("citations", ()), sep="\n\n")
    if failures:
        kept = f"The finished results are kept. {resume_hint(folder)}"
        raise PlayerError("\n".join([*map(str, failures), kept])) from failures[0].__cause__
    return results
