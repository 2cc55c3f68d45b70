"""Networks: their inputs, their layers, and the files of trained agents.

A network is a `torch.nn.Module` with an attribute `summary_size`. Its `forward` gives a score for
each legal move, `[moves]`, and a summary of each decision, `[decisions, summary_size]`. Its
attribute `inputs` names the arguments of `forward`, from those in `inputs.py`.

`actor_critic` adds the heads, for training. A trained dense or sparse network also runs in NumPy,
so that playing needs no PyTorch.
"""
