# A farm with two toolchains. First: deploy/make-secrets THIS_FOLDER/secrets [NAME...]
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: opgrid
resources:
  - namespace.yaml
  - ../base
  - opencv
  - rknn
# components: [../one-coordinator]

# Where you have pushed the images.
images:
  - {name: opgrid/farm, newName: registry.example.com/opgrid/farm}
  - {name: opgrid/opencv, newName: registry.example.com/opgrid/opencv}
  - {name: opgrid/rknn, newName: registry.example.com/opgrid/rknn}

# Coordinators and workers follow their files, so a new token or certificate needs no restart.
generatorOptions:
  disableNameSuffixHash: true
secretGenerator:
  - name: opgrid-redis
    files: [secrets/redis/password.conf]
  - name: opgrid-coordinator
    files:
      - secrets/coordinator/ca.crt
      - secrets/coordinator/farm.crt
      - secrets/coordinator/farm.key
      - secrets/coordinator/read.token
      - secrets/coordinator/redis-password
      - secrets/coordinator/tokens
  - name: opgrid-worker
    files: [secrets/worker/ca.crt, secrets/worker/worker.token]
  - name: opgrid-nightly
    files: [secrets/client/ca.crt, secrets/client/submit.token]
