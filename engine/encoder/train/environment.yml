name: stillme
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.13
  - numpy
  - pandas
  - safetensors
  # For .ci/run:
  - mypy
  - pandas-stubs
  - ruff
