# One fake node. It advertises loopback, so that metrics-server finds kwok there.
apiVersion: v1
kind: Node
metadata:
  name: node-0
  labels:
    type: kwok
    kubernetes.io/hostname: node-0
    kubernetes.io/os: linux
  annotations:
    kwok.x-k8s.io/node: fake
    metrics.k8s.io/resource-metrics-path: /metrics/nodes/node-0/metrics/resource
status:
  addresses:
    - type: InternalIP
      address: 127.0.0.1
  allocatable: &size
    cpu: "8"
    memory: 32Gi
    pods: "110"
  capacity: *size
