# The connection to Redis is not encrypted, and only coordinators need one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: redis}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      ports:
        - port: 6379
---
# Workers run vendors' tools on users' models, so they reach coordinators and DNS, and nothing else.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: worker}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      ports:
        - port: 7450
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
