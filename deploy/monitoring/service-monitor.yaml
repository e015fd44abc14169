apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: snug
spec:
  # The jobs are then vpa-recommender, vpa-updater, vpa-admission-controller and snug-nodes.
  jobLabel: app
  selector:
    matchLabels: {app.kubernetes.io/part-of: snug}
  endpoints:
    - port: prometheus
