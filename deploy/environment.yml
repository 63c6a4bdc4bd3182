# What deploy/package needs besides the build. It creates it.
channels:
  - conda-forge
dependencies:
  - jq=1
  - micromamba=2.9  # goes into the package
  - pigz=2
