# @package _global_
# The settings of the shipped sparse network. They are meant for one core.
defaults:
  - override /game: scopa
  - override /network: sparse

algorithm: rollouts
deals: 5120000
rollouts:
  games: 2048
  lr: 0.003
