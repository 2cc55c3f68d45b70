"""Learning by self-play. Read `algorithms/ppo.py` first, then `interface` and `episodes`.

`run` owns the folder, the checkpoints and the logs. `learner` seeds each iteration and hands it to
the algorithm.
"""
