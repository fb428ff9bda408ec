# The newest libraries that shipscan is tested with, for `./dev test versions`. Raise these first.
name: shipscan-newest
channels:
  - conda-forge
dependencies:
  - python>=3.12,<3.13
  - pytorch >=2.13,<2.14 cpu*  # The newest CPU build that has a torchvision.
  - torchvision >=0.28,<0.29 cpu*
  - numpy>=2.5,<2.6
  - nanobind>=2.12,<2.13
  - pytest>=9.1,<9.2
  - pytest-xdist>=3.8,<3.9
  # What tests/torch is built with. The main environment's would bring its LibTorch onto the search paths.
  - gxx>=14.4,<14.5
  - elfutils>=0.194,<0.195
  - zlib>=1.3,<1.4
  - xxhash>=0.8,<0.9
  - nlohmann_json>=3.12,<3.13
  - openssl>=3.6,<3.7
  - gtest>=1.18,<1.19
  - openmpi>=5.0,<5.1
  - pip>=26.2,<26.3
  - pip:
      - boto3>=1.43,<1.44
      - cloudpickle>=3.1,<3.2
      - dask[array,distributed]>=2026.11,<2026.12
      - dill>=0.4,<0.5
      - h5py>=3.16,<3.17
      - joblib>=1.6,<1.7
      - pandas>=3.1,<3.2
      - pyarrow>=27.0,<27.1
      - ray[train,tune]>=2.61,<2.62
      - scikit-learn>=1.9,<1.10
      - sqlalchemy>=2.1,<2.2
