"""Measures players against one another on duplicate deals.

`duplicate` plays two players' games, and `quick.measure` turns them into figures. Start there.

`tournament.evaluate` runs a whole evaluation. Its settings are in `config`, with the benchmarks in
`suites`, and `starting` reconciles them with a folder that is resumed. `playing` plays and stores
the pairings, `statistics` estimates from them, and `reports` writes the results.
"""
