# Each command makes its own folder, so Hydra writes no logs and no copies of the config.
defaults:
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    footer: |-
      Give settings as key=value. --multirun sweeps over key=a,b.
      --cfg job prints the settings that would be used. --hydra-help lists Hydra's own flags.
