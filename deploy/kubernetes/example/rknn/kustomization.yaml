apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../worker

nameSuffix: -rknn
labels:
  - pairs: {app.kubernetes.io/instance: rknn}
    includeSelectors: true

commonAnnotations:
  opgrid/toolchain: rknn@2.3.2:rk3588+int8
images:
  - {name: toolchain, newName: opgrid/rknn, newTag: 2.3.2-0.1.0}
patches:
  # The toolchain's id, with a hyphen for each of @ : +
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - op: replace
        path: /spec/metrics/0/external/metric/selector/matchLabels/queue
        value: rknn-2.3.2-rk3588-int8
