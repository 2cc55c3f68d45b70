# @package _global_
game: scopone
