# The settings, with their defaults and descriptions, are those of EvaluateConfig in
# agents/evaluation/config.py. It reaches Hydra's ConfigStore as evaluate_defaults.
defaults:
  - evaluate_defaults
  - game: null
  - quiet_hydra
  - _self_

hydra:
  job:
    name: scopa-evaluate
  help:
    header: Measure players on duplicate deals, as in 'players=[expert,greedy]' deals=2000
