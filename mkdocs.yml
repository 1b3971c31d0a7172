site_name: surface-covers
site_description: Branched covers that show a whole surface to a CNN as one seamless image

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.top]

exclude_docs: "*.py"
hooks: [docs/reference/hooks.py]

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.superfences
  - tables
  - toc: {permalink: true, toc_depth: 2}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {warn_missing_types: false, returns_multiple_items: false, returns_named_value: false}
            filters: ["!^_"]
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Surfaces:
      - Maps and images: geometry.md
      - Flattening: flattening.md
      - Meshes and signals: meshes.md
      - Repair: repair.md
      - Painting: painting.md
      - Matching: matching.md
      - Spheres and point clouds: spheres.md
      - Batches: batch.md
  - Learning:
      - Training: training.md
      - Signals and regression: signals.md
      - Classification: classification.md
      - Your own network: networks.md
      - Runs and the cache: runs.md
      - Cycles: cycles.md
  - Algebra:
      - Counting and listing: algebra.md
      - Notation: notation.md
      - Groups and orbits: groups.md
      - Moduli and dessins: dessins.md
  - Benchmarks:
      - Reproducing the paper: reproducing.md
      - Segmentation: segmentation.md
      - ModelNet and SHREC17: modelnet.md
      - Measurements: measurements.md
  - Reference:
      - Glossary: glossary.md
      - Formats and limits: formats.md
      - The command: reference/command.md
      - hurwitz: reference/hurwitz.md
      - geometry: reference/geometry.md
      - learning: reference/learning.md
      - Architecture: architecture.md
