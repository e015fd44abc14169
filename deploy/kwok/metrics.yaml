# Makes kwok serve usage to metrics-server, as a kubelet would. Snug does not need it: it reads the
# annotations itself. Pass this file and usage.yaml to `kwokctl create cluster --config`.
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
