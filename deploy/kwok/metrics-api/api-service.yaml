# Registers metrics.k8s.io. kwokctl points the Service at the metrics-server that it runs.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.metrics.k8s.io
spec:
  service:
    namespace: kube-system
    name: metrics-server
  insecureSkipTLSVerify: true
  group: metrics.k8s.io
  groupPriorityMinimum: 100
  version: v1beta1
  versionPriority: 100
---
apiVersion: v1
kind: Service
metadata:
  namespace: kube-system
  name: metrics-server
spec:
  ports:
    - name: https
      port: 443
