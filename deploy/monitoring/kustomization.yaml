# For the Prometheus operator and Grafana's dashboard sidecar: kubectl apply -k deploy/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: snug-dashboard
    files: [snug.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
