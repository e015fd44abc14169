# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.
---
apiVersion: v1
kind: Service
metadata:
  name: vpa-admission-controller-metrics
  namespace: "kube-system"
  labels:
    app: vpa-admission-controller
    app.kubernetes.io/name: vpa-admission-controller
    app.kubernetes.io/part-of: snug
spec:
  clusterIP: None
  # A process that is not Ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {app: vpa-admission-controller}
  ports:
    - {name: prometheus, port: 8944, targetPort: prometheus}
---
apiVersion: v1
kind: Service
metadata:
  name: vpa-recommender-metrics
  namespace: "kube-system"
  labels:
    app: vpa-recommender
    app.kubernetes.io/name: vpa-recommender
    app.kubernetes.io/part-of: snug
spec:
  clusterIP: None
  # A process that is not Ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {app: vpa-recommender}
  ports:
    - {name: prometheus, port: 8942, targetPort: prometheus}
---
apiVersion: v1
kind: Service
metadata:
  name: vpa-updater-metrics
  namespace: "kube-system"
  labels:
    app: vpa-updater
    app.kubernetes.io/name: vpa-updater
    app.kubernetes.io/part-of: snug
spec:
  clusterIP: None
  # A process that is not Ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {app: vpa-updater}
  ports:
    - {name: prometheus, port: 8943, targetPort: prometheus}
