# train_defaults is TrainConfig, in agents/training/config.py.
defaults:
  - train_defaults
  - game: scopa
  - network: null
  - recipe: null
  - quiet_hydra
  - _self_

hydra:
  help:
    header: Train an agent by self-play, as in game=scopone minutes=2 out=runs/first
