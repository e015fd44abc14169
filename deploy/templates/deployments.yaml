{{- range $command, $process := include "snug.processes" . | fromYaml }}
{{- $settings := include "snug.podSettings" (dict "root" $ "section" $command) | fromYaml }}
{{- $volumes := $settings.volumes | default list }}
{{- $mounts := $settings.volumeMounts | default list }}
{{- range $volume, $secret := dict "tls" $settings.tlsSecret "cloud" $settings.cloudConfigSecret "redis-ca" $.Values.redis.caSecret }}
{{- if $secret }}
{{- $volumes = append $volumes (dict "name" $volume "secret" (dict "secretName" $secret)) }}
{{- $mounts = append $mounts (dict "name" $volume "mountPath" (print "/etc/snug/" $volume) "readOnly" true) }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $process.name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "snug.labels" $process.name | nindent 4 }}
spec:
  replicas: {{ $settings.replicas }}
  {{- if and (include "snug.isOn" $settings.hostNetwork) (gt (int $settings.replicas) 1) }}
  # A node has room for one such pod, so an old one may have to go before a new one fits.
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {app: {{ $process.name }}}
  template:
    metadata:
      {{- include "snug.podMetadata" (dict "name" $process.name "settings" $settings) | nindent 6 }}
    spec:
      serviceAccountName: {{ $process.name }}
      {{- include "snug.podSpec" (dict "root" $ "settings" $settings) | nindent 6 }}
      {{- if (include "snug.isOn" $settings.hostNetwork) }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- /* Also for one replica, so that scaling up does not restart it. */}}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: {{ $process.name }}}
      containers:
        - name: {{ $process.container }}
          image: {{ $.Values.image.repository }}:{{ include "snug.text" ($.Values.image.tag | default $.Chart.AppVersion) }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            {{- include "snug.args" (dict "root" $ "command" $command) | nindent 12 }}
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- if eq $command "nodes" }}
            - name: POD_NAMESPACE
              value: $(NAMESPACE)
            {{- end }}
            - name: REDIS_URL
              value: {{ $.Values.redis.url | default "redis://snug-redis.$(NAMESPACE).svc:6379" | quote }}
            {{- if include "snug.redisPasswordSecret" $ }}
            {{- include "snug.redisPasswordEnv" $ | nindent 12 }}
            {{- end }}
            {{- with $.Values.redis.sentinelPasswordSecret }}
            - name: REDIS_SENTINEL_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: password}
            {{- end }}
            {{- if $.Values.redis.caSecret }}
            - name: REDIS_CA_FILE
              value: /etc/snug/redis-ca/ca.crt
            {{- end }}
            {{- with $settings.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: prometheus, containerPort: {{ $process.metricsPort }}}
            {{- if eq $command "admission" }}
            - {name: webhook, containerPort: {{ $settings.port }}}
            {{- end }}
          # The first listing of a large cluster takes a while.
          startupProbe:
            httpGet: {path: /health-check, port: prometheus}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health-check, port: prometheus}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: prometheus}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml $settings.resources | nindent 12 }}
          {{- include "snug.containerSecurity" . | nindent 10 }}
          {{- with $mounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
