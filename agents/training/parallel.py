"""A run's other processes: starting them, what they do, and how process 0 directs them."""

import threading
from contextlib import ExitStack, closing

from agents.runtime.imports import describe, pickled_classes, receive_classes
from agents.runtime.processes import LocalGroup, current_group, helped_by
from agents.runtime.terminal import deferred_stop
from agents.training.checkpoint import Checkpoint
from agents.training.config import TrainConfig
from agents.training.devices import minding_memory
from agents.training.learner import Learner
from scopa_env import InputError
from scopa_env.players import PlayerName

# Between two iterations, process 0 says this in place of whether to stop.
_SEND_STATES = "states"


def start_others(learner: Learner, stack: ExitStack) -> None:
    """Start the helper processes, which the stack ends, and send every process the learner.

    If a user's code cannot be taken to the helpers, the learner works alone.
    """
    if learner.processes == 1 or learner.is_done:
        _send(learner, {})
        return
    for by_value in (True, False):
        try:
            classes = pickled_classes(_classes_of(learner), by_value)
        except Exception as error:  # Pickling runs a user's code.
            reason = f"Its code can be neither imported nor pickled. {describe(error)}"
            continue
        try:
            stack.enter_context(helped_by(help_train, learner.processes - 1))
            _send(learner, classes)
        except InputError as error:
            stack.close()
            reason = f"Another process could not load it. {error}"
        else:
            return
    learner.work_alone(reason)


def _send(learner: Learner, classes: dict[str, bytes]) -> None:
    learner.group.share((Checkpoint.of(learner), classes))
    learner.group.gather(None, "ready")


def _classes_of(learner: Learner) -> list[str]:
    config = learner.config
    players = (single for name in learner.seats.named for single in PlayerName.parse(name).walk())
    paths = [config.network.custom, *(single.class_path for single in players)]
    return [*filter(None, paths), *[config.algorithm] * config.is_own_algorithm]


def refuse_in_a_helper() -> None:
    """A helper imports a user's module, and must not start the run that the module starts."""
    if isinstance(group := current_group(), LocalGroup) and group.index:
        raise InputError(
            'Importing your module starts a run. Put that under if __name__ == "__main__".'
        )


def help_train() -> None:
    """Train as a process other than process 0, which sends the settings and the weights."""
    sent: tuple[Checkpoint, dict[str, bytes]]
    while sent := current_group().share(None):
        checkpoint, classes = sent
        receive_classes(classes)
        if not _help_with_a_stage(checkpoint):
            break


def _help_with_a_stage(checkpoint: Checkpoint) -> bool:
    """Train from a checkpoint until its stage ends. Returns whether another follows."""
    config = TrainConfig.of_stored(checkpoint.config | {"progress": False})
    with (
        minding_memory(),
        closing(Learner(config, checkpoint.levels, checkpoint.progress)) as learner,
        learner.at_work(),
    ):
        checkpoint.restore(learner)
        learner.compile()
        learner.group.gather(None, "ready")
        with deferred_stop() as stopped:
            while goes_on(learner, stopped):
                learner.iterate()
            learner.gather_states()
    return learner.stage is not None and not stopped.is_set()


def goes_on(learner: Learner, interrupted: threading.Event, stop: bool = False) -> bool:
    """Whether to run another iteration. An interrupt of any process stops all at the same one.

    Args:
        learner: This process's.
        interrupted: It is set if another process stops the run.
        stop: Whether this process wants the run to end early.
    """
    wish: bool | str = interrupted.is_set() or stop
    while (said := learner.group.gather(wish))[0] == _SEND_STATES:
        learner.gather_states()
    if any(said[1:] if stop else said):
        interrupted.set()
    return not any(said) and not learner.is_done


def ask_for_states(learner: Learner) -> None:
    """As process 0, between two iterations, collect the others' states for a checkpoint."""
    learner.group.gather(_SEND_STATES)
    learner.gather_states()
