apiVersion: v1
kind: ServiceAccount
metadata:
  name: vpa-recommender
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-recommender
rules:
  # Its UID keeps this cluster's keys apart in Redis.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, watch]
  # Pods and their owners.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get]
  # Its results.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers/status]
    verbs: [patch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [get, list, watch, create, patch, delete]
  # Usage. Nodes tell a kwok node that has no metrics from a pod that has none yet.
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [external.metrics.k8s.io]
    resources: ["*"]
    verbs: [list]
  # Usage annotations count on kwok nodes only.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # It reads the kubelet's evictions, and reports what it cannot read.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
  # A namespace that is labelled for enrolment gets a VPA for each workload.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-recommender
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-recommender}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-recommender
  namespace: kube-system
rules:
  # Leader election. RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-recommender-lease]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-recommender
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-recommender}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
