image:
  # Build it from the Dockerfile and push it where your nodes can pull it.
  repository: snug-vpa
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# For every process alike, such as {InPlace: true}.
featureGates: {}

# Settings for every pod. A process's own section overrides them.
podDefaults:
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  podLabels: {}
  # Laid over the pod's own: user and group 65534, runAsNonRoot and the default seccomp profile.
  securityContext: {}
  # Leaves out the user and the group, for OpenShift, which assigns them.
  platformPicksUser: false
  # Keeps Snug where it can run: off Windows nodes, and off kwok's fake ones.
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: type, operator: NotIn, values: [kwok]}
              - {key: kubernetes.io/os, operator: NotIn, values: [windows]}

# Each process also takes podDefaults' keys, and env, volumes and volumeMounts. Flags go in args.
# There are no CPU limits: a throttled webhook slows down every pod's creation.
recommender:
  enabled: true
  replicas: 1
  # Splits the namespaces among the replicas. Without it, all but one stand by.
  # Scale to zero before you change it: a leader does not know of shards, and both would write.
  sharding: false
  args: []
  resources:
    requests: {cpu: 50m, memory: 200Mi}
    limits: {memory: 1000Mi}

updater:
  enabled: true
  replicas: 1
  args: []
  resources:
    requests: {cpu: 50m, memory: 200Mi}
    limits: {memory: 1000Mi}

admission:
  enabled: true
  replicas: 2
  args: []
  resources:
    requests: {cpu: 50m, memory: 200Mi}
    limits: {memory: 1000Mi}
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it. Empty: admission issues its own.
  tlsSecret: ""
  port: 8000
  # For a control plane that cannot reach pod addresses, such as EKS with an overlay network.
  hostNetwork: false

# The node autoscaler.
nodes:
  enabled: false
  replicas: 1
  # kwok, clusterapi or magnum.
  cloudProvider: ""
  # A Secret with the key "config": OpenStack's cloud.conf, or the kubeconfig of Cluster API's management cluster.
  cloudConfigSecret: ""
  args: []
  resources:
    requests: {cpu: 50m, memory: 200Mi}
    limits: {memory: 1000Mi}

redis:
  # Your own Redis: redis://host:port, redis+sentinel://host,host/master or redis+cluster://host,host.
  # Write rediss for TLS. Empty runs one in the release.
  url: ""
  # A Secret with the key "password". Without it the bundled Redis gets a random one, and yours gets none.
  passwordSecret: ""
  # The same, for Sentinels that ask for a password of their own.
  sentinelPasswordSecret: ""
  # A Secret with the key "ca.crt", for a Redis whose certificate comes from a private authority.
  caSecret: ""
  # The rest is for the bundled Redis, which also takes podDefaults' keys.
  image: redis:8-alpine
  maxMemory: 192mb
  networkPolicy: true
  resources:
    requests: {cpu: 25m, memory: 64Mi}
    limits: {memory: 256Mi}

rbac:
  # More rules for every process, such as get on a custom kind in the middle of a chain of owners.
  extraRules: []

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, such as the label that your Prometheus selects by.
  labels: {}
