# Makes kwok serve the usage annotations to metrics-server, as a kubelet would. Snug needs none of this:
# it reads the annotations itself. Pass this file to `kwokctl create cluster --config`.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterResourceUsage
metadata:
  name: annotations
spec:
  usages:
    - usage:
        cpu:
          expression: >-
            Quantity('kwok.x-k8s.io/usage-cpu' in pod.metadata.annotations
            ? pod.metadata.annotations['kwok.x-k8s.io/usage-cpu'] : '1m')
        memory:
          expression: >-
            Quantity('kwok.x-k8s.io/usage-memory' in pod.metadata.annotations
            ? pod.metadata.annotations['kwok.x-k8s.io/usage-memory'] : '1Mi')
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Metric
metadata:
  name: kubelet-resources
spec:
  path: /metrics/nodes/{nodeName}/metrics/resource
  metrics:
    - name: container_cpu_usage_seconds_total
      kind: counter
      dimension: container
      labels: &container
        - { name: namespace, value: pod.metadata.namespace }
        - { name: pod, value: pod.metadata.name }
        - { name: container, value: container.name }
      value: pod.CumulativeUsage('cpu', container.name)
    - name: container_memory_working_set_bytes
      kind: gauge
      dimension: container
      labels: *container
      value: pod.Usage('memory', container.name)
    - name: node_cpu_usage_seconds_total
      kind: counter
      dimension: node
      value: node.CumulativeUsage('cpu')
    - name: node_memory_working_set_bytes
      kind: gauge
      dimension: node
      value: node.Usage('memory')
