apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../worker

nameSuffix: -opencv
labels:
  - pairs: {app.kubernetes.io/instance: opencv}
    includeSelectors: true

commonAnnotations:
  opgrid/toolchain: opencv@4.13.0
images:
  - {name: toolchain, newName: opgrid/opencv, newTag: 4.13.0-0.1.0}
patches:
  # The toolchain's id, with a hyphen for each of @ : +
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - op: replace
        path: /spec/metrics/0/external/metric/selector/matchLabels/queue
        value: opencv-4.13.0
