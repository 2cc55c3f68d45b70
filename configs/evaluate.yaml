# evaluate_defaults is EvaluateConfig, in agents/evaluation/config.py.
defaults:
  - evaluate_defaults
  - game: scopa
  - quiet_hydra
  - _self_

hydra:
  help:
    header: Measure players on duplicate deals, as in 'players=[expert,greedy]' deals=2000
