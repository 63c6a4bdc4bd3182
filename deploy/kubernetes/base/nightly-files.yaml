# A way to the volume `nightly` between nights. Scale it to 1 for that, and back to 0.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nightly-files
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/component: nightly-files}
  template:
    metadata:
      labels: {app.kubernetes.io/component: nightly-files}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: files
          image: opgrid/farm:0.1.0
          command: [sleep, infinity]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: nightly, mountPath: /nightly}
      volumes:
        - name: nightly
          persistentVolumeClaim: {claimName: nightly}
