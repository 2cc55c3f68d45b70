# @package _global_
# The run that made the shipped hard network.
defaults:
  - override /game: scopa
  - override /network: large

deals: 900000
threads: 1
device: cpu
ppo:
  games: 1024
  minibatch: 2048
  lr: 0.005
  weight_decay: 0.03
  final_entropy: 0.005
