# @package _global_
game: scopone_tiny
