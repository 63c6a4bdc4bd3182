# What deploy/package needs besides the build. It creates it.
channels:
  - conda-forge
dependencies:
  - hatchling=1
  - jq=1
  - micromamba=2.9  # goes into the package
  - pigz=2
  - python=3.11
