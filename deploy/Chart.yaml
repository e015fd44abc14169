# This folder is both the chart and the kustomize root, so that the two share crds/, rbac/ and monitoring/.
apiVersion: v2
name: snug
description: A Vertical Pod Autoscaler that disrupts a pod only when it helps, and says why
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [autoscaling, vpa]
