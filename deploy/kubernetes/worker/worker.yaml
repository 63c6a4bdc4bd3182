apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # The pod's first process then reaps orphans.
      shareProcessNamespace: true
      # Draining takes 20 s, and a coordinator that hangs can add 13.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: toolchain
          args:
            - --server=coordinator:7450
            - --toolchain=$(TOOLCHAIN)
            - --jobs=$(CORES)
            - --cache-size=10GiB
          env:
            - name: TOOLCHAIN
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['opgrid/toolchain']"}
            # By itself, a worker would count the node's cores.
            - name: CORES
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
            - {name: OPGRID_TOKEN_FILE, value: /run/opgrid/worker.token}
            - {name: OPGRID_TLS_CA, value: /run/opgrid/ca.crt}
          readinessProbe:
            # A worker serves nothing. It is well while it has a connection (01) to port 7450 (1D1A).
            exec:
              command: [grep, -qs, ":1D1A 01", /proc/net/tcp, /proc/net/tcp6]
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 16Gi}
            limits: {cpu: "2", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/opgrid, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: opgrid-worker}
        - name: scratch
          emptyDir: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  # A run queues nothing for a toolchain until a worker offers it.
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric:
          name: opgrid_queue_depth  # See ../scaling.
          selector:
            matchLabels: {queue: toolchain}
        target: {type: AverageValue, averageValue: "50"}
