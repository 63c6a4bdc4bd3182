# The workers of one toolchain. An overlay uses it once for each, as example/opencv does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - worker.yaml

labels:
  - pairs: {app.kubernetes.io/name: opgrid, app.kubernetes.io/component: worker}
    includeSelectors: true
