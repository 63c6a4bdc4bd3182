apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  selector: {app.kubernetes.io/component: coordinator}
  ports:
    - {name: api, port: 7450, targetPort: api}
---
apiVersion: v1
kind: Service
metadata:
  name: pages
spec:
  selector: {app.kubernetes.io/component: coordinator}
  ports:
    - {name: pages, port: 7480, targetPort: pages}
---
# Apart from the API's, so that exposing that one does not expose the metrics, which have no token.
apiVersion: v1
kind: Service
metadata:
  name: coordinator-metrics
spec:
  clusterIP: None
  # A coordinator that has lost Redis is not ready, and says so in its metrics.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: coordinator}
  ports:
    - {name: metrics, port: 9450, targetPort: metrics}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: blobs
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 200Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coordinator
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coordinator
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
    spec:
      automountServiceAccountToken: false
      # The pod's first process then reaps orphans.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        # Otherwise each start would touch every blob.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      containers:
        - name: coordinator
          image: opgrid/farm:0.1.0
          args:
            - coordinator
            - --listen=0.0.0.0:7450
            - --redis=redis://redis:6379
            - --redis-password-file=/run/opgrid/redis-password
            - --tokens=/run/opgrid/tokens
            - --tls-cert=/run/opgrid/farm.crt
            - --tls-key=/run/opgrid/farm.key
            - --metrics=0.0.0.0:9450
            - --insecure-metrics
            - --web=0.0.0.0:7480
          envFrom:
            - secretRef: {name: opgrid-webhook, optional: true}
          ports:
            - {name: api, containerPort: 7450}
            - {name: metrics, containerPort: 9450}
            - {name: pages, containerPort: 7480}
          # It listens only once Redis has loaded its files.
          startupProbe:
            tcpSocket: {port: api}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            # Kubernetes's gRPC probe has no TLS. This call also needs the tokens and Redis.
            exec:
              command: [opgrid, runs, --limit=1, "--server=127.0.0.1:7450",
                        --token-file=/run/opgrid/read.token, --tls-ca=/run/opgrid/ca.crt]
            timeoutSeconds: 8
          livenessProbe:
            tcpSocket: {port: api}
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: blobs, mountPath: /var/lib/opgrid}
            - {name: secrets, mountPath: /run/opgrid, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: blobs
          persistentVolumeClaim: {claimName: blobs}
        - name: secrets
          secret: {secretName: opgrid-coordinator}
        - name: scratch
          emptyDir: {}
