# The oldest libraries that shipscan supports, for `./dev test versions`.
name: shipscan-oldest
channels:
  - conda-forge
dependencies:
  - python>=3.10,<3.11
  - pytorch >=2.0,<2.1 cpu*
  - torchvision >=0.15,<0.16 cpu*
  - numpy>=1.26,<1.27
  - setuptools>=69,<70  # Ray and torchvision still import pkg_resources.
  - nanobind>=2.12,<2.13
  - pytest>=9.1,<9.2
  - pytest-xdist>=3.8,<3.9
  - pip>=26.2,<26.3
  - pip:
      - boto3>=1.34,<1.35
      - cloudpickle>=3.0,<3.1
      - dask[array,distributed]>=2024.1,<2024.2
      - dill>=0.3.7,<0.3.8
      - h5py>=3.10,<3.11
      - joblib>=1.3,<1.4
      - numpy>=1.26,<1.27
      - pandas>=2.1,<2.2
      - pyarrow>=14.0,<14.1
      - ray[train,tune]>=2.9,<2.10
      - scikit-learn>=1.3,<1.4
      - scipy>=1.11,<1.12
      - sqlalchemy>=2.0,<2.1
