apiVersion: v1
kind: ServiceAccount
metadata:
  name: vpa-updater
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-updater
rules:
  # The UID of kube-system keeps this cluster's keys apart in Redis. Labels explain a failed canary.
  - apiGroups: [""]
    resources: [namespaces]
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
  # What bounds a pod's size.
  - apiGroups: [""]
    resources: [limitranges, nodes, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # Where a pod can be placed, and whether it may go.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # Its actions.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods, pods/resize]
    verbs: [patch]
  # Only to finish an eviction that was cut off after it had spent the disruption budget.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # Only for VPAs annotated snug.vpa/new-pod-first.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [patch]
  # Its reasons.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # The canary is a dry-run create. Notes that must outlive a restart are annotations.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [create, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [vpa-webhook-config]
    verbs: [get]
  # To find the registration under another name, as upstream's chart gives it.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-updater
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-updater}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-updater
  namespace: kube-system
rules:
  # Leader election. RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-updater]
    verbs: [get, update]
  # Its settings, for `snug explain`.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [snug-updater-settings]
    verbs: [patch]
  # Admission's heartbeat, for the boost that it gives and for --prove-admission=false.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-admission-controller]
    verbs: [get]
  # The nodes that `snug nodes` can supply.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [snug-node-groups]
    verbs: [list, watch]
  # Its orders for nodes, and the disruption budget that it shares with `snug nodes`.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [snug-disruption-budget, snug-node-orders]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-updater
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-updater}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
