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
  - pymdownx.highlight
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
