# Each pod's usage wanders around its annotations, which Snug does not read: it learns through metrics-server.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterResourceUsage
metadata:
  name: wandering
spec:
  usages:
    - usage:
        cpu:
          expression: Quantity(pod.metadata.annotations['bench/cpu']) * (0.7 + 0.6 * Rand())
        memory:
          expression: Quantity(pod.metadata.annotations['bench/memory']) * (0.9 + 0.2 * Rand())
