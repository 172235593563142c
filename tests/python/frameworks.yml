# For scripts/test-frameworks. PyPI's PyTorch for Linux would bring 3 GB of CUDA's libraries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - pytorch 2.13.* cpu_generic*
  - pip
