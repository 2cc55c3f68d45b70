# @package _global_
# The settings of the shipped sparse network. They are meant for one core.
defaults:
  - override /game: scopone
  - override /network: sparse

algorithm: rollouts
deals: 600064
rollouts:
  teacher: sample:hard_net@1
  games: 512
  minibatch: 1024
  studied: 1
  td_lambda: 0.7
  lr: 0.003
