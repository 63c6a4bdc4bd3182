# What the tests of deploy/ run. tests/run creates it.
channels:
  - conda-forge
dependencies:
  - docker-compose=5
  - etcd=3.4
  - fish=4
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - kustomize=5
  - zsh=5.9
