# Only for `snug recommender --sharding`. Its Leases have random names, so this reaches all of the namespace's.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-sharding
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-sharding
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-sharding}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
