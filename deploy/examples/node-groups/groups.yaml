# Two groups of fake nodes, in the two ConfigMaps of the cluster autoscaler's kwok provider.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kwok-provider-config
  namespace: kube-system
data:
  config: |
    readNodesFrom: configmap
    nodegroups:
      fromNodeLabelKey: pool
    nodes:
      skipTaint: true
    configmap:
      name: kwok-provider-templates
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kwok-provider-templates
  namespace: kube-system
data:
  templates: |
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: Node
        metadata:
          name: small
          labels: {pool: small, type: kwok, kubernetes.io/os: linux}
          annotations:
            # One stays, so that pods which have shrunk have somewhere to go back to.
            cluster-autoscaler.kwok.nodegroup/min-count: "1"
            cluster-autoscaler.kwok.nodegroup/max-count: "2"
        status:
          allocatable: {cpu: "2", memory: 8Gi, pods: "110"}
      - apiVersion: v1
        kind: Node
        metadata:
          name: large
          labels: {pool: large, type: kwok, kubernetes.io/os: linux}
          annotations:
            cluster-autoscaler.kwok.nodegroup/max-count: "2"
        status:
          allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
