# The settings, with their defaults and descriptions, are those of TrainConfig in
# agents/training/config.py. It reaches Hydra's ConfigStore as train_defaults.
defaults:
  - train_defaults
  - game: null
  - network: null
  - recipe: null
  - quiet_hydra
  - _self_

hydra:
  job:
    name: scopa-train
  help:
    header: |-
      Train an agent by self-play, as in game=scopone minutes=2 out=runs/first
      recipe=NAME takes all the settings that trained one of the shipped networks.
