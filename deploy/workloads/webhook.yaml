# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vpa-admission-controller
  namespace: "kube-system"
  labels:
    app: vpa-admission-controller
    app.kubernetes.io/name: vpa-admission-controller
    app.kubernetes.io/part-of: snug
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: vpa-admission-controller}
---
apiVersion: v1
kind: Service
metadata:
  name: vpa-webhook
  namespace: "kube-system"
  labels:
    app: vpa-admission-controller
    app.kubernetes.io/name: vpa-admission-controller
    app.kubernetes.io/part-of: snug
spec:
  selector: {app: vpa-admission-controller}
  ports:
    - {port: 443, targetPort: 8000}
