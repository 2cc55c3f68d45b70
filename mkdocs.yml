site_name: scopa-env
site_description: Reinforcement-learning environments and bots for the card games Scopa and Scopone
strict: true
use_directory_urls: false
dev_addr: 127.0.0.1:8000
hooks: [docs_tools/hooks.py]
watch: [scopa_env, agents, examples]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The site loads nothing from other hosts.
  icon:
    logo: material/cards-playing
  favicon: images/icon.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.tabs
    - navigation.top
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
      accent: deep orange
      toggle: {icon: material/weather-night, name: Switch to the dark theme}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
      accent: deep orange
      toggle: {icon: material/weather-sunny, name: Switch to the light theme}
extra_css: [site.css]

markdown_extensions:
  - attr_list
  - tables
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 4}

plugins:
  - search:
      # Split names too, so that "pettingzoo" finds `pettingzoo.make` and "lr" finds `ppo.lr=`.
      separator: '[\s\-,:!=\[\]()"/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [griffe_inherited_docstrings]
            docstring_section_style: list
            group_by_category: false
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

nav:
  - Home: README.md
  - Tutorials:
    - tutorials/README.md
    - tutorials/environment.md
    - tutorials/training.md
    - tutorials/ppo.md
    - tutorials/search.md
    - tutorials/study.md
    - tutorials/network.md
    - tutorials/partnerships.md
  - Guides:
    - guides/README.md
    - guides/install.md
    - Use the environments:
      - guides/environments/pettingzoo.md
      - guides/environments/gymnasium.md
      - guides/environments/libraries.md
      - guides/environments/self_play.md
      - guides/environments/batch.md
      - guides/environments/lean.md
      - guides/environments/positions.md
      - guides/environments/openspiel.md
      - guides/environments/language_models.md
    - Train:
      - guides/training/train.md
      - guides/training/algorithms.md
      - guides/training/expert_iteration.md
      - guides/training/populations.md
      - guides/training/partners.md
      - guides/training/other_play.md
      - guides/training/resume.md
      - guides/training/configs.md
      - guides/training/sweeps.md
      - guides/training/own_network.md
      - guides/training/own_algorithm.md
      - guides/training/objects.md
      - guides/training/callbacks.md
      - guides/training/gpu.md
      - guides/training/distributed.md
      - guides/training/levels.md
    - Measure:
      - guides/measuring/evaluate.md
      - guides/measuring/write_a_bot.md
      - guides/measuring/fewer_deals.md
      - guides/measuring/crossplay.md
      - guides/measuring/mixtures.md
      - guides/measuring/resume.md
      - guides/measuring/compare_runs.md
      - guides/measuring/exploitability.md
      - guides/measuring/benchmark.md
      - guides/measuring/search.md
    - Play and analyse:
      - guides/playing/table.md
      - guides/playing/friends.md
      - guides/playing/host.md
      - guides/playing/analyse.md
      - guides/playing/build_a_position.md
      - guides/playing/inspect.md
      - guides/playing/replay.md
      - guides/playing/review.md
      - guides/playing/pictures.md
    - Export:
      - guides/exporting/datasets.md
      - guides/exporting/minari.md
      - guides/exporting/onnx.md
      - guides/exporting/other_languages.md
  - Reference:
    - reference/README.md
    - The game:
      - reference/rules.md
      - reference/glossary.md
      - reference/observations.md
      - reference/prompts.md
      - reference/features.md
      - reference/features_v1.md
    - Environments:
      - reference/environments/README.md
      - reference/environments/scopa.md
      - reference/environments/scopone.md
      - reference/environments/scopone_classico.md
      - reference/environments/scopa_tiny.md
      - reference/environments/scopa_small.md
      - reference/environments/scopone_tiny.md
      - reference/environments/vector.md
      - reference/environments/openspiel.md
    - Methods:
      - reference/players.md
      - reference/search.md
      - reference/training.md
      - reference/statistics.md
      - reference/exact.md
      - reference/table.md
      - reference/architecture.md
    - API:
      - reference/api/environments.md
      - reference/api/game.md
      - reference/api/batches.md
      - reference/api/players.md
      - reference/api/training.md
      - reference/api/measuring.md
      - reference/api/search.md
      - reference/api/export.md
      - reference/api/adapters.md
    - Commands:
      - reference/commands/train.md
      - reference/commands/evaluate.md
      - reference/commands/compare.md
      - reference/commands/levels.md
      - reference/commands/analyse.md
      - reference/commands/replay.md
      - reference/commands/export.md
      - reference/commands/bot.md
      - reference/commands/table.md
    - Formats:
      - reference/formats/runs.md
      - reference/formats/agents.md
      - reference/formats/mixtures.md
      - reference/formats/results.md
      - reference/formats/records.md
      - reference/formats/notation.md
      - reference/formats/datasets.md
      - reference/formats/onnx.md
      - reference/formats/protocol.md
  - Results:
    - results/README.md
    - results/strength.md
    - results/benchmark.md
    - results/exploitability.md
    - results/training.md
    - results/algorithms.md
    - results/populations.md
    - results/ingredients.md
    - results/other_play.md
    - results/language_models.md
    - results/exact.md
    - results/published.md
    - results/intervals.md
    - results/onnx.md
    - results/speed.md
    - results/tool_speed.md
  - Project:
    - project/CHANGELOG.md
    - project/CONTRIBUTING.md
