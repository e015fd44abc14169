# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: snug-redis
  namespace: "kube-system"
  labels:
    app: snug-redis
    app.kubernetes.io/name: snug-redis
    app.kubernetes.io/part-of: snug
spec:
  podSelector:
    matchLabels: {app: snug-redis}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: snug}
      ports:
        - {port: 6379, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata:
  name: snug-redis
  namespace: "kube-system"
  labels:
    app: snug-redis
    app.kubernetes.io/name: snug-redis
    app.kubernetes.io/part-of: snug
spec:
  selector: {app: snug-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-redis
  namespace: "kube-system"
  labels:
    app: snug-redis
    app.kubernetes.io/name: snug-redis
    app.kubernetes.io/part-of: snug
spec:
  replicas: 1
  # Two at once would split the queues between them.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: snug-redis}
  template:
    metadata:
      labels:
        app: snug-redis
        app.kubernetes.io/name: snug-redis
        app.kubernetes.io/part-of: snug
      annotations:
        kubernetes.io/description: |-
          Part of Snug. Pending on a kwok cluster? Nothing runs on fake nodes.
          Start Snug beside the cluster instead, with `snug up` or `docker compose up`.
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: type
                operator: NotIn
                values:
                - kwok
              - key: kubernetes.io/os
                operator: NotIn
                values:
                - windows
      containers:
        - name: redis
          image: redis:8-alpine
          command: [redis-server]
          # Nothing in it needs to last, so it has no volume.
          args:
            - --requirepass
            - $(REDIS_PASSWORD)
            - --save
            - ""
            - --maxmemory
            - "192mb"
            - --maxmemory-policy
            - noeviction
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "snug-redis", key: password}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 25m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
