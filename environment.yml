name: shipscan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - cmake>=3.25
  - ninja
  - ccache
  - elfutils
  - zlib
  - nlohmann_json
  - openssl
  # `./dev demo` installs only the packages above this line.
  - python=3.12
  - libtorch
  - pytorch
  - gtest
  - clangxx=22
  - clang-tools=22
  - compiler-rt=22
  - lld=22
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  - libcublas-dev
  - libcufft-dev
  - libcurand-dev
  - libcusolver-dev
  - libcusparse-dev
  - libcudnn-dev
  - nccl
  - pytest
  - ruff
  - mypy
