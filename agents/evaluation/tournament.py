"""`evaluate`: an evaluation from its settings to its files.

It loads the players, plays each pairing, and writes the reports. On resuming it first plays some
stored games again. That catches an edit to any kind of player, wherever its code or data may lie.
"""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes
from agents.evaluation.playing.entrants import Entrant, Team
from agents.evaluation.playing.exploitability import exploitabilities_of, lacks_exploitability
from agents.evaluation.playing.journal import (
    MANIFEST,
    Journal,
    Manifest,
    outcomes_in,
    write_if_changed,
)
from agents.evaluation.playing.pairings import (
    Cast,
    Pairing,
    is_finished,
    pairings_of,
    play_chunks,
    play_pairing,
)
from agents.evaluation.reports.files import csv_table, html_report
from agents.evaluation.reports.results import Results, gather
from agents.evaluation.reports.tables import citations, text_report
from agents.evaluation.starting import FILES, RESULTS, Past, plan
from agents.evaluation.statistics.intervals import Numbers
from agents.players.levels import levels_used
from agents.players.outside.watched import Failure
from agents.runtime.folders import dated_folder, locked, resume_hint
from agents.runtime.processes import current_group
from agents.runtime.settings import user_path
from agents.runtime.terminal import ProgressBar, deferred_stop, stopping_like_ctrl_c
from scopa_env import InputError
from scopa_env.errors import PlayerError
from scopa_env.players import Levels

# The least samples to play again, with a user's own player and with only ours, which may be slow.
_OF_USERS, _OF_OURS = 32, 8
# Another processor rounds a network's scores differently, which may change a game now and then.
_ROUNDING = 1 / 8


def evaluate(players: Sequence[Any] | None = None, **settings: Any) -> Results:
    """Play a tournament on duplicate deals, write its files, and give results.json's content.

    A player is a name or an object with `choose(view)`. The settings are those of the command.
    If a player fails, the others play on, the results are written, and PlayerError is raised.
    """
    settings = settings if players is None else settings | {"players": players}
    with stopping_like_ctrl_c(), ExitStack() as stack:
        given = settings.get("resume") or settings.get("out")
        folder = user_path(given) if isinstance(given, str | os.PathLike) and given else None
        if folder is not None and (folder / MANIFEST).exists():
            # What is read from the folder must stay true.
            planned = plan(settings, stack.enter_context(locked(folder)))
        else:
            planned = plan(settings, folder if settings.get("resume") else None)
        config, past = planned.config, planned.past
        _, levels = current_group().share((config, planned.levels))
        tournament = _enter(config, levels, planned.objects, stack)
        folder = folder or dated_folder("results", config.game)
        if past is None:
            stack.enter_context(locked(folder, FILES))
        tournament.replay(_take_over(tournament, past, folder) if past else [])
        if past and past.moves:
            kept = tournament.manifest().write_with_moves(folder, past.moves)
            warnings.warn(
                f"Dropped {', '.join(past.dropped)}. Its games are in {kept}.", stacklevel=2
            )
        tournament.manifest().write(folder)
        used = levels_used(planned.names, config.resolved_rules(), levels)
        return _play(tournament, folder, used)


def help_evaluate() -> None:
    """What the processes after the first do."""
    shared: tuple[EvaluateConfig, Levels] = current_group().share(None)
    config, levels = shared
    with ExitStack() as stack:
        tournament = _enter(config, levels, {}, stack)
        tournament.replay(None)
        tournament.play(dict.fromkeys(pairings_of(config)))
        tournament.add_exploitability(None)


@dataclass(frozen=True)
class Stored:
    """The end of a pairing's games, in the chunks in which they were played."""

    starts: range
    points: Numbers

    @classmethod
    def of(cls, config: EvaluateConfig, cast: Cast, outcomes: Outcomes, edited: bool) -> "Stored":
        """All of them, if a player's code is known to have been edited."""
        size, finished = cast.chunk_size, is_finished(config, outcomes)
        # A part of a chunk does not count unless it is the last: it is replaced anyway.
        end = len(outcomes) if finished else len(outcomes) - len(outcomes) % size
        wanted = _OF_USERS if any(player.is_users_code for player in cast.players) else _OF_OURS
        first = 0 if edited else max(end - wanted, 0) // size * size
        stop = min(-(-end // size) * size, config.samples)
        # A view would keep all of every pairing's outcomes in memory.
        return cls(range(first, stop, size), outcomes["points"][first:end].copy())


# A pairing, its stored games to play again, and the names of its players whose code was edited.
_Replay = tuple[Pairing, Stored, list[str]]


@dataclass
class _Tournament:
    config: EvaluateConfig
    levels: Levels
    entrants: list[Entrant]
    judge: Entrant | None
    roster: list[dict[str, Any]]  # what the results say of the entrants
    failures: list[Failure] = field(default_factory=list)

    def manifest(self) -> Manifest:
        settings = self.config.model_dump(exclude={"out", "resume", "progress"})
        judge = [*self.judge.weights, *self.judge.code] if self.judge else []
        return Manifest(settings, self.roster, self.levels, judge)

    def cast(self, pairing: Pairing) -> Cast:
        team = Team([self.entrants[place] for place in pairing.team])
        return Cast(team, Team([self.entrants[pairing.b]]), self.judge)

    def replay(self, replays: list[_Replay] | None) -> None:
        """Only process 0 knows which. A player that fails here has failed like any other."""
        replays = current_group().share(replays)
        hidden = not self.config.progress or current_group().index > 0
        bar = ProgressBar(replays, "Checking stored games", disable=hidden, leave=False, delay=1)
        same, doubtful = set[Entrant](), dict[Entrant, bool]()
        for pairing, stored, edited in bar:
            cast = self.cast(pairing)
            if any(map(self._failed, cast.players)) or (same >= {*cast.players} and not edited):
                continue
            try:
                if shows_same_play(pairing.config, cast, stored, edited):
                    same.update(cast.players)
                else:
                    doubtful |= {player: player.name in edited for player in cast.players}
            except Failure as failure:
                self.failures.append(failure)
                if edited:
                    raise PlayerError(
                        f"{failure} Its stored games could not be checked, so nothing was changed."
                    ) from failure.__cause__
        for player in (
            player for player in doubtful if player.is_users_code and player not in same
        ):
            if doubtful[player]:
                raise has_changed(player.name, "its code differs, its games never repeat")
            warnings.warn(
                f"The games of {player.name} go differently each time, so only its code shows "
                "that it is the player whose games are stored.",
                stacklevel=1,
            )

    def _failed(self, entrant: Entrant) -> bool:
        return any(entrant.fields(failure.culprit) for failure in self.failures)

    def play(self, journals: Mapping[Pairing, Journal | None]) -> None:
        """Play every pairing whose players have not failed, and note those that do."""
        config = self.config
        total = sum(pairing.config.samples for pairing in journals)
        unit = " seeds" if config.matches else " decks"
        hidden = not config.progress or current_group().index > 0
        with ProgressBar(total=total, unit=unit, disable=hidden, leave=False, delay=1) as bar:
            for pairing, journal in journals.items():
                cast = self.cast(pairing)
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
                self.manifest().write(folder)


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
        | ({"code_sha256": one.code} if one.code else {})
        for label, one in zip(config.labels, entrants, strict=True)
    ]
    if any(other != roster for other in current_group().gather(roster)):
        raise InputError("A player's files differ between processes. Give each the same ones.")
    stack.enter_context(threadpool_limits(1, "blas"))
    return _Tournament(config, levels, entrants, judge, roster)


def _take_over(tournament: _Tournament, past: Past, folder: Path) -> list[_Replay]:
    """Keep what is known of the old entrants. Gives the games that show them to be the same."""
    if past.manifest.judge not in (None, tournament.manifest().judge):
        raise InputError(
            f"The weights or the code of agreement={tournament.config.agreement} have changed "
            f"since {folder} was started. Put the old file back, or start afresh in another folder."
        )
    edited = set()
    for place, old in zip(past.places, past.manifest.players, strict=True):
        new = tournament.roster[place]
        if old.get("weights_sha256") != new["weights_sha256"]:
            raise InputError(
                f"A player's weights have changed since {folder} was started: "
                f"{new['name']}. Put the old file back, or start afresh in another folder. "
                "If files have only moved, list them in their old order, before any newcomer."
            )
        if old.get("code_sha256", new.get("code_sha256")) != new.get("code_sha256"):
            edited.add(place)
        else:  # It holds the exploitabilities that have been worked out.
            tournament.roster[place] = {key: old[key] for key in old if key != "player"} | new

    old_stems = {new: old for old, new in past.moves.items()}
    old_configs = {pairing.stem: pairing.config for pairing in pairings_of(past.config)}
    replays = []
    for pairing in pairings_of(tournament.config):
        places = {*pairing.team, pairing.b}
        if pairing.stem in old_configs:
            names = [tournament.entrants[place].name for place in sorted(places & edited)]
            outcomes = outcomes_in(folder, old_stems.get(pairing.stem, pairing.stem))
            cast = tournament.cast(pairing)
            stored = Stored.of(old_configs[pairing.stem], cast, outcomes, bool(names))
            if len(stored.points):
                replays.append((pairing, stored, names))
    return replays


def _play(tournament: _Tournament, folder: Path, levels: Levels) -> Results:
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
        with deferred_stop() as asked_to_stop, current_group().kept_waiting():
            faults = [failure.details for failure in failures]
            results = gather(
                config, tournament.roster, tournament.entrants, journals, faults, levels
            )
            results |= {"citations": citations(results)} if config.suite else {}
            write_if_changed(folder / RESULTS, json.dumps(results, indent=2) + "\n")
            write_if_changed(folder / "results.csv", csv_table(results))
            write_if_changed(folder / "report.html", html_report(results))
    if asked_to_stop.is_set():
        raise stopped
    if config.progress:
        wrote = f"Wrote results.json, results.csv and report.html in {folder}"
        print(text_report(results), wrote, *results.get("citations", ()), sep="\n\n")
    if failures:
        kept = (
            "The finished results are kept. Mend the player so that it plays its stored games as "
            f"before, or leave it out of the list. {resume_hint(folder)}"
        )
        raise PlayerError("\n".join([*map(str, failures), kept])) from failures[0].__cause__
    return results


def shows_same_play(config: EvaluateConfig, cast: Cast, stored: Stored, edited: list[str]) -> bool:
    """Refuses a change. False if these players never repeat a game, so that nothing is shown.

    `edited` names those of them whose code has another hash.
    """
    config = config.model_copy(update={"records": False, "luck": False})

    def play() -> Numbers:
        with closing(play_chunks(config, Cast(cast.a, cast.b, None), stored.starts)) as chunks:
            return np.concatenate([chunk[0]["points"] for chunk in chunks])[: len(stored.points)]

    points = play()
    differ = (points != stored.points).reshape(len(points), -1).any(axis=1)
    rounds = not edited and any(player.weights for player in cast.players)
    if differ.mean() <= _ROUNDING * rounds:
        return True
    users = [player.name for player in cast.players if player.is_users_code]
    if users and not np.array_equal(play(), points):
        return False
    raise has_changed(
        " or ".join(edited or users or [player.name for player in cast.players]),
        f"{differ.sum():,} of {len(differ):,} stored samples now end differently",
    )


def has_changed(who: str, evidence: str) -> InputError:
    return InputError(
        f"{who} has changed since this evaluation was started: {evidence}, and old and new games "
        "would be pooled. Put the old version back, or start afresh in another folder."
    )
