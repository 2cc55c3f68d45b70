"""`scopa-train` and `scopa-evaluate` as Hydra applications. Nothing else imports Hydra.

`launch` runs a command. On the way, `overrides` quotes the command line for Hydra's grammar and
`config_files` serves Hydra the YAML files. With `--multirun`, `sweeps` keeps the sweep's folder,
and `jobs` runs each job in it.
"""
