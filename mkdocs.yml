site_name: corbandit
strict: true
use_directory_urls: false
hooks: [.site/reference.py]
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
plugins: [search]
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true, toc_depth: 2}}]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start: index.md
  - results.md
  - For planners:
      - guides/ordering.md
      - guides/stock-that-keeps.md
      - guides/shelf-prices.md
      - planning.md
      - backtesting.md
      - tables.md
  - For engineers:
      - guides/pricing.md
      - guides/bidding.md
      - guides/launching.md
      - experiments.md
      - uplift.md
      - service.md
      - operating.md
  - For researchers:
      - guides/comparing.md
      - adding-a-policy.md
      - algorithms.md
      - auto.md
      - building-models.md
      - inspecting.md
      - estimating.md
      - identifying.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/returned.md
      - reference/routes.md
      - formats.md
      - upgrading.md
  - For contributors:
      - architecture.md
