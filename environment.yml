# conda env create -f environment.yml && conda activate melsim && melsim lab
name: melsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numba
  - numpy
  - scipy
  - pip
  - pip:
      - -e .
