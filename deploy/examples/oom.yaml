# A workload with a memory limit, resized in place. See docs/kwok.md for how to push it over.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 2
  selector:
    matchLabels:
      app: cache
  template:
    metadata:
      labels:
        app: cache
    spec:
      containers:
        - name: cache
          image: memcached
          resources:
            requests:
              cpu: 25m
              memory: 250Mi
            limits:
              memory: 300Mi
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: cache
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: cache
  updatePolicy:
    updateMode: InPlaceOrRecreate
