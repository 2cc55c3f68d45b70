# @package _global_
game: scopa_small
