# Each command makes its own folder, so Hydra writes no logs and no copies of the config.
defaults:
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  help:
    template: |
      ${hydra.help.header}
      Give settings as key=value, and house rules as rules.napola=true.
      --multirun sweeps over key=a,b. --hydra-help lists Hydra's own flags.

      Groups:
      $APP_CONFIG_GROUPS
      Settings:
      $CONFIG
