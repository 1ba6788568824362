site_name: corbandit
strict: true
use_directory_urls: false
hooks: [.site/reference.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
plugins: [search]
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true, toc_depth: 2}}]
validation:
  anchors: warn
