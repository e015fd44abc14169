# A workload that runs only on the groups' nodes. See docs/node-groups.md for what to try.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
      annotations:
        kwok.x-k8s.io/usage-cpu: 200m
        kwok.x-k8s.io/usage-memory: 100Mi
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: pool, operator: In, values: [small, large]}
      containers:
        - name: shop
          image: nginx
          resources:
            requests:
              cpu: 250m
              memory: 250Mi
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: shop
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: shop
  updatePolicy:
    updateMode: Recreate
