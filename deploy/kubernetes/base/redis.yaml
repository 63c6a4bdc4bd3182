apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  clusterIP: None
  # A coordinator waits for a Redis that is loading, but not for a name that does not resolve.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  replicas: 1  # The coordinator needs a single server.
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: opgrid/farm:0.1.0
          command: [redis-server]
          # Half its memory limit, since rewriting the append-only file can double what it uses.
          args: [/run/opgrid/password.conf, --dir, /data, --appendonly, "yes", --maxmemory, 2gb]
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            # While Redis loads its files, it listens but refuses a PING.
            exec:
              command:
                - bash
                - -ec
                - |
                  read -r _ password </run/opgrid/password.conf
                  exec 3<>/dev/tcp/127.0.0.1/6379
                  printf 'AUTH %s\r\nPING\r\nQUIT\r\n' "$password" >&3
                  grep -q PONG <&3
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /run/opgrid, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: opgrid-redis}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 16Gi}
