name: acc-kernel
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - jupyterlab>=4,<5
  - matplotlib-base
  - nbgitpuller
