# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vpa-admission-controller
  namespace: "kube-system"
  labels:
    app: vpa-admission-controller
    app.kubernetes.io/name: vpa-admission-controller
    app.kubernetes.io/part-of: snug
spec:
  replicas: 2
  selector:
    matchLabels: {app: vpa-admission-controller}
  template:
    metadata:
      labels:
        app: vpa-admission-controller
        app.kubernetes.io/name: vpa-admission-controller
        app.kubernetes.io/part-of: snug
      annotations:
        kubernetes.io/description: |-
          Part of Snug. Pending on a kwok cluster? Nothing runs on fake nodes.
          Start Snug beside the cluster instead, with `snug up` or `docker compose up`.
    spec:
      serviceAccountName: vpa-admission-controller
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
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: vpa-admission-controller}
      containers:
        - name: admission-controller
          image: snug-vpa:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - admission
            - --port=8000
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: REDIS_URL
              value: "redis://snug-redis.$(NAMESPACE).svc:6379"
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "snug-redis", key: password}
          ports:
            - {name: prometheus, containerPort: 8944}
            - {name: webhook, containerPort: 8000}
          # The first listing of a large cluster takes a while.
          startupProbe:
            httpGet: {path: /health-check, port: prometheus}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health-check, port: prometheus}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: prometheus}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1000Mi
            requests:
              cpu: 50m
              memory: 200Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vpa-recommender
  namespace: "kube-system"
  labels:
    app: vpa-recommender
    app.kubernetes.io/name: vpa-recommender
    app.kubernetes.io/part-of: snug
spec:
  replicas: 1
  selector:
    matchLabels: {app: vpa-recommender}
  template:
    metadata:
      labels:
        app: vpa-recommender
        app.kubernetes.io/name: vpa-recommender
        app.kubernetes.io/part-of: snug
      annotations:
        kubernetes.io/description: |-
          Part of Snug. Pending on a kwok cluster? Nothing runs on fake nodes.
          Start Snug beside the cluster instead, with `snug up` or `docker compose up`.
    spec:
      serviceAccountName: vpa-recommender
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
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: vpa-recommender}
      containers:
        - name: recommender
          image: snug-vpa:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - recommender
            - --leader-elect
            - --leader-elect-resource-namespace=$(NAMESPACE)
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: REDIS_URL
              value: "redis://snug-redis.$(NAMESPACE).svc:6379"
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "snug-redis", key: password}
          ports:
            - {name: prometheus, containerPort: 8942}
          # The first listing of a large cluster takes a while.
          startupProbe:
            httpGet: {path: /health-check, port: prometheus}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health-check, port: prometheus}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: prometheus}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1000Mi
            requests:
              cpu: 50m
              memory: 200Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vpa-updater
  namespace: "kube-system"
  labels:
    app: vpa-updater
    app.kubernetes.io/name: vpa-updater
    app.kubernetes.io/part-of: snug
spec:
  replicas: 1
  selector:
    matchLabels: {app: vpa-updater}
  template:
    metadata:
      labels:
        app: vpa-updater
        app.kubernetes.io/name: vpa-updater
        app.kubernetes.io/part-of: snug
      annotations:
        kubernetes.io/description: |-
          Part of Snug. Pending on a kwok cluster? Nothing runs on fake nodes.
          Start Snug beside the cluster instead, with `snug up` or `docker compose up`.
    spec:
      serviceAccountName: vpa-updater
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
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: vpa-updater}
      containers:
        - name: updater
          image: snug-vpa:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - updater
            - --leader-elect
            - --leader-elect-resource-namespace=$(NAMESPACE)
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: REDIS_URL
              value: "redis://snug-redis.$(NAMESPACE).svc:6379"
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "snug-redis", key: password}
          ports:
            - {name: prometheus, containerPort: 8943}
          # The first listing of a large cluster takes a while.
          startupProbe:
            httpGet: {path: /health-check, port: prometheus}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health-check, port: prometheus}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: prometheus}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1000Mi
            requests:
              cpu: 50m
              memory: 200Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
