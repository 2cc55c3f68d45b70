"""A network's inputs, computed on a CUDA GPU by the engine's own functions. It needs numba-cuda.

A game's record is a fifth the size of its features, and the CPU is spared the encoding.
"""

import warnings
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numba import cuda, float32, from_dtype, int64
from numba.cuda.core.errors import NumbaPerformanceWarning
from numba.cuda.cudadrv import nvvm
from torch import Tensor

from agents.networks.inputs import CLASSES, PLACES, write_hidden_cards
from scopa_env.engine.encoding.knowledge import KINDS
from scopa_env.engine.encoding.versions import ENCODERS
from scopa_env.engine.rules.record import GAME, MAX_SEATS

_THREADS_A_BLOCK = 64


@cache
def _kernel(version: int) -> Any:
    """One thread encodes one game. Compiling takes some seconds in each process."""
    write = ENCODERS[version].write

    def encode(games: Any, offsets: Any, context: Any, features: Any, hidden: Any) -> None:
        index = cuda.grid(1)
        if index < len(games):
            evidence = cuda.local.array((MAX_SEATS, KINDS), np.int64)
            write(games[index], evidence, context[index], features[offsets[index] :])
            write_hidden_cards(games[index], hidden[index])

    rows = float32[:, ::1]
    signature = from_dtype(GAME)[::1], int64[::1], rows, rows, float32[:, :, ::1]
    # numba-cuda would put the engine's lookup tables in constant memory, which holds only 64 KiB.
    with patch.object(nvvm, "ADDRSPACE_CONSTANT", nvvm.ADDRSPACE_GLOBAL):
        return cuda.jit(signature)(encode)


def encode_on_gpu(records: Tensor, offsets: Tensor, moves: int, version: int) -> dict[str, Tensor]:
    """The inputs "context", "features" and "hidden", computed on the device of `records`.

    Args:
        records: `[games, bytes]`, the games' `raw` records.
        offsets: `[games + 1]`, where each game's moves start in the flat list.
        moves: The length of that list.
        version: The feature version.
    """
    size, layouts = len(records), ENCODERS[version]
    shapes = (size, layouts.context.size), (moves, layouts.move.size), (size, PLACES, CLASSES)
    context, features, hidden = (torch.empty(shape, device=records.device) for shape in shapes)
    # numba-cuda warns of every batch that is too small to fill the GPU.
    quietly = warnings.catch_warnings(action="ignore", category=NumbaPerformanceWarning)
    with cuda.gpus[records.device.index], quietly:
        games, *arrays = (
            cuda.as_cuda_array(tensor, sync=False)
            for tensor in (records.view(-1), offsets, context, features, hidden)
        )
        stream = cuda.external_stream(torch.cuda.current_stream(records.device).cuda_stream)
        launch = _kernel(version)[-(-size // _THREADS_A_BLOCK), _THREADS_A_BLOCK, stream]
        launch(games.view(GAME), *arrays)
    return {"context": context, "features": features, "hidden": hidden}
