# Everything for an account without root, compilers too. docs/machines.md says how to use it.
name: acc-kernel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - pip
  - gcc>=10,<17
  - gxx
  - gfortran
  - binutils
  - make
  - openmpi
  - pip:
      # CUDA 12 suits every supported driver and GPU, which a login node cannot see.
      - .[cuda12,cpp,lab]
