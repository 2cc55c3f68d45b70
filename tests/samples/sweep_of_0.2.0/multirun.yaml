hydra:
  run:
    dir: .
  sweep:
    dir: sweep
    subdir: ${hydra.job.num}
  launcher:
    _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
  sweeper:
    _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
    max_batch_size: null
    params: null
  help:
    app_name: ${hydra.job.name}
    header: Measure players on duplicate deals, as in 'players=[expert,greedy]' deals=2000
    footer: 'Powered by Hydra (https://hydra.cc)

      Use --hydra-help to view Hydra specific help

      '
    template: '${hydra.help.header}

      Give settings as key=value, and house rules as rules.napola=true.

      --multirun sweeps over key=a,b. --hydra-help lists Hydra''s own flags.


      Groups:

      $APP_CONFIG_GROUPS

      Settings:

      $CONFIG

      '
  hydra_help:
    template: 'Hydra (${hydra.runtime.version})

      See https://hydra.cc for more info.


      == Flags ==

      $FLAGS_HELP


      == Configuration groups ==

      Compose your configuration from those groups (For example, append hydra/job_logging=disabled
      to command line)


      $HYDRA_CONFIG_GROUPS


      Use ''--cfg hydra'' to Show the Hydra config.

      '
    hydra_help: ???
  hydra_logging:
    version: 1
    root: null
    disable_existing_loggers: false
  job_logging:
    version: 1
    root: null
    disable_existing_loggers: false
  env: {}
  mode: MULTIRUN
  searchpath: []
  callbacks: {}
  output_subdir: null
  overrides:
    hydra:
    - hydra.sweep.dir='sweep'
    - hydra.mode=MULTIRUN
    task:
    - seed=0,1
    - deals=2
    - out='sweep'
    - progress=false
  job:
    name: launch
    chdir: null
    override_dirname: deals=2,out='sweep',progress=false,seed=0,1
    id: ???
    num: ???
    config_name: evaluate
    env_set: {}
    env_copy: []
    config:
      override_dirname:
        kv_sep: '='
        item_sep: ','
        exclude_keys: []
  runtime:
    version: 1.3.8
    version_base: '1.3'
    cwd: .
    config_sources:
    - path: hydra.conf
      schema: pkg
      provider: hydra
    - path: configs
      schema: file
      provider: main
    - path: ''
      schema: structured
      provider: schema
    output_dir: ???
    choices:
      game: scopa
      hydra/env: default
      hydra/callbacks: null
      hydra/job_logging: none
      hydra/hydra_logging: none
      hydra/hydra_help: default
      hydra/help: default
      hydra/sweeper: basic
      hydra/launcher: basic
      hydra/output: default
  verbose: false
game: scopa
rules: {}
seed: 0
out: sweep
resume: null
progress: false
players:
- greedy
- random
against: null
crossplay: false
names: null
benchmark: null
deals: 2
matches: null
sequential: false
alpha: 0.05
luck: false
records: false
agreement: expert
exploitability: true
workers: null
time_limit: 10.0
start_limit: 30.0
