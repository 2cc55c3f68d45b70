"""The search of `hard` and `master`: read the other seats from their plays, and answer them.

`planner` chooses among three ways to value a move: the `tree` of a round, the `solver`, and
`playouts`. Each starts from the `posterior`, which weighs hidden hands by the `styles` of play.
"""
