# A run, format 1. Run it again: scopa-train --config-name THIS_FILE out=NEW
game: scopa
rules: {}
seed: 0
minutes: null
deals: 32
init: null
algorithm: ppo
opponent: null
partner: null
past_selves: 4
episode: deal
reward: points
snapshots: 0
device: auto
threads: null
checkpoint_seconds: 15.0
evaluations: 2
evaluation_deals: 20
features: 1
network:
  trunk: 96
  blocks: 1
  scorer:
  - 64
  - 32
  critic: 4
  gate: true
  history: 0
  inputs: all
  sparse: 0
  custom: tests.agents.networks.Bilinear
  options:
    size: 2
ppo:
  value_weight: 0.5
  belief_weight: 0.5
  oracle: true
  games: 16
  minibatch: 1024
  optimizer: adam
  lr: 0.006
  weight_decay: 0.1
  max_grad_norm: 1.0
  epochs: 1
  clip: 0.2
  gae_lambda: 0.85
  entropy: 0.07
  final_entropy: 0.0
