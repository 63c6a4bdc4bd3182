# For a cluster without a ReadWriteMany volume. Use it from the first apply on.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: PersistentVolumeClaim, name: blobs}
    patch: |
      - {op: replace, path: /spec/accessModes, value: [ReadWriteOnce]}
  - target: {kind: Deployment, name: coordinator}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
      - {op: add, path: /spec/strategy, value: {type: Recreate}}
