site_name: Ullage
site_description: Tells how full a container is, from the sound of a pour or from one photo.
site_dir: build/manual
strict: true
# The pages also open straight from the disk.
use_directory_urls: false

theme:
  name: readthedocs
  # Code is coloured at build time, so that a page loads nothing from another site.
  highlightjs: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Overview: index.md
  - By ear:
      - Recordings and microphones: listening.md
      - Readings: readings.md
      - Containers: containers.md
  - By eye:
      - Photos: looking.md
      - True sizes: scale.md
      - Watch a glass: watching.md
      - Look, then pour: look-then-pour.md
      - Predicates for planners: predicates.md
  - Pouring:
      - The stop rule: pouring.md
      - A dispenser: dispenser.md
      - A robot arm: robot-arm.md
      - Simulation: simulation.md
      - The page: page.md
      - "The page: photos and recordings": page-look.md
      - ROS 2: ros.md
  - Accuracy and speed:
      - Sound: accuracy.md
      - Photos: photo-accuracy.md
      - The two papers: papers.md
      - Score your own method: benchmark.md
  - Models:
      - The physics: physics.md
      - Train and adapt the listener: training.md
      - Label videos: labelling.md
      - Train the photo models: photo-training.md
      - Model card for sound: model-card.md
      - Model card for photos: photo-model-card.md
  - Reference:
      - API: api.md
      - Glossary: glossary.md
      - Architecture: architecture.md
