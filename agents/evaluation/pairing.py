"""Play what one pairing lacks, and keep it.

Samples are cut into chunks whose size depends on the players alone, and are stored in order. So
the number of workers and processes cannot change a result.
"""

import warnings
from collections.abc import Callable
from contextlib import closing

from agents.evaluation.chunks import Cast, play_chunks
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.journal import Journal
from agents.evaluation.results import is_finished, sequential_test
from agents.evaluation.statistics import SequentialTest
from agents.evaluation.summary import advantage
from agents.runtime.processes import current_group


def _standing(config: EvaluateConfig, journal: Journal, size: int) -> tuple[int, SequentialTest]:
    """The samples that need not be played again, and the sequential test after them."""
    journal.keep(len(journal))
    done = journal.recorded(config.decks())
    if done < len(journal):
        warnings.warn(
            f"{journal.records} lacks games that were played, so they are played again. "
            "To go on without records, resume with records=false.",
            stacklevel=1,
        )
    if not is_finished(config, journal.read()[:done]):
        # A part of a chunk is played again, and stays on disk until the whole one replaces it.
        done -= done % size
    return done, sequential_test(config, journal.read()[:done])


def play_pairing(
    config: EvaluateConfig,
    cast: Cast,
    journal: Journal | None,
    advance: Callable[[int], object],
) -> None:
    """Only process 0 has a journal. `advance` hears of each number of samples done."""
    size = cast.chunk_size
    done, test = current_group().share(
        None if journal is None else _standing(config, journal, size)
    )
    advance(done)
    if test.settled:
        return
    with closing(play_chunks(config, cast, range(done, config.samples, size))) as chunks:
        for outcomes, habits, records, luck in chunks:
            if config.sequential:
                test.add(advantage(outcomes, config.matches is not None))
                outcomes = outcomes[: test.size - done]
            if journal is not None:
                journal.write(done, outcomes, habits, records[: 2 * len(outcomes)], luck)
            done += len(outcomes)
            advance(len(outcomes))
            if test.settled:
                if journal is not None:
                    journal.keep(done)
                return
