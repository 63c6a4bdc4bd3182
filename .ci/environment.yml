# The linters. .ci/run creates it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - actionlint=1.7
  - buf=1.66
  - clang=22.1  # for its built-in headers
  - clang-tools=22.1
  - mypy=2.3
  - numpy=2
  - oxlint=1.2
  - ruff=0.16
  - selene=0.29
  - shellcheck=0.11
