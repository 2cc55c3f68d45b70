# @package _global_
game: scopa
