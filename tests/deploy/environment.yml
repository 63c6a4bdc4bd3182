# Other programs that tests run. tests/run creates it.
channels:
  - conda-forge
dependencies:
  - docker-compose=5
  - etcd=3.4
  - fish=4
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - kustomize=5
  - redis-server=6.2  # too old, and must be refused
  - zsh=5.9
