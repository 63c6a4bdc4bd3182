# Holds suite.yaml and its models, and gets reports/.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: nightly
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  # Each night is the next one's baseline.
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 14400
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      # A second try would have the first as its baseline, and so hide a regression.
      backoffLimit: 0
      activeDeadlineSeconds: 72000
      template:
        metadata:
          labels: {app.kubernetes.io/component: nightly}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            fsGroup: 65534
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: nightly
              image: opgrid/farm:0.1.0
              command: [/opt/opgrid/share/opgrid/deploy/nightly/run]
              args: [/nightly/suite.yaml, /nightly/reports, "--server=coordinator:7450"]
              env:
                - {name: OPGRID_HOME, value: /tmp/opgrid}
                - {name: OPGRID_TOKEN_FILE, value: /run/opgrid/submit.token}
                - {name: OPGRID_TLS_CA, value: /run/opgrid/ca.crt}
              resources:
                requests: {cpu: 100m, memory: 512Mi}
                limits: {cpu: "2", memory: 4Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: nightly, mountPath: /nightly}
                - {name: secrets, mountPath: /run/opgrid, readOnly: true}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - name: nightly
              persistentVolumeClaim: {claimName: nightly}
            - name: secrets
              secret: {secretName: opgrid-nightly}
            - name: scratch
              emptyDir: {}
