# What kwok reports as each container's usage: the pod's annotations. It goes with metrics.yaml.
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
