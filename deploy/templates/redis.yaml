{{- if not .Values.redis.url }}
{{- $settings := include "snug.podSettings" (dict "root" . "section" "redis") | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-redis
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "snug-redis" | nindent 4 }}
spec:
  replicas: 1
  # Two at once would split the queues between them.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: snug-redis}
  template:
    metadata:
      {{- include "snug.podMetadata" (dict "name" "snug-redis" "settings" $settings) | nindent 6 }}
    spec:
      automountServiceAccountToken: false
      {{- include "snug.podSpec" (dict "root" . "settings" $settings) | nindent 6 }}
      containers:
        - name: redis
          image: {{ $settings.image }}
          command: [redis-server]
          # Nothing in it needs to last, so it has no volume.
          args:
            - --requirepass
            - $(REDIS_PASSWORD)
            - --save
            - ""
            - --maxmemory
            - {{ include "snug.text" $settings.maxMemory | quote }}
            - --maxmemory-policy
            - noeviction
          env:
            {{- include "snug.redisPasswordEnv" . | nindent 12 }}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          resources:
            {{- toYaml $settings.resources | nindent 12 }}
          {{- include "snug.containerSecurity" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: snug-redis
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "snug-redis" | nindent 4 }}
spec:
  selector: {app: snug-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
{{- if (include "snug.isOn" $settings.networkPolicy) }}
{{- if and .Values.admission.enabled (include "snug.isOn" .Values.admission.hostNetwork) }}
{{- fail "admission.hostNetwork needs redis.networkPolicy=false: a policy cannot select a pod on the host's network" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: snug-redis
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "snug-redis" | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app: snug-redis}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: snug}
        {{- /* A site's own podLabels may replace that label. */}}
        {{- range $command, $process := include "snug.processes" . | fromYaml }}
        {{- $labels := (include "snug.podSettings" (dict "root" $ "section" $command) | fromYaml).podLabels | default dict }}
        {{- if hasKey $labels "app.kubernetes.io/part-of" }}
        - podSelector:
            matchLabels: {app: {{ $process.name }}}
        {{- end }}
        {{- end }}
      ports:
        - {port: 6379, protocol: TCP}
{{- end }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace "snug-redis" }}
{{- /* Helm would delete its own Secret in the very upgrade that names it. */}}
{{- $isOwn := eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $existing) .Release.Name }}
{{- if or (not $settings.passwordSecret) (and $isOwn (eq $settings.passwordSecret "snug-redis")) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: snug-redis
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "snug-redis" | nindent 4 }}
data:
  password: {{ dig "data" "password" (randAlphaNum 40 | b64enc) $existing | quote }}
{{- end }}
{{- end }}
