# A farm without its workers and secrets, which an overlay adds. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - redis.yaml
  - coordinator.yaml
  - nightly.yaml
  - nightly-files.yaml
  - network.yaml

labels:
  - pairs: {app.kubernetes.io/name: opgrid}
    includeSelectors: true
