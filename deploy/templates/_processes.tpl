{{/* The enabled processes, by command. The names and ports are upstream's, so that its monitors still match. */}}
{{- define "snug.processes" -}}
{{- $all := dict
  "recommender" (dict "name" "vpa-recommender" "container" "recommender" "metricsPort" 8942)
  "updater" (dict "name" "vpa-updater" "container" "updater" "metricsPort" 8943)
  "admission" (dict "name" "vpa-admission-controller" "container" "admission-controller" "metricsPort" 8944)
  "nodes" (dict "name" "snug-nodes" "container" "nodes" "metricsPort" 8945) -}}
{{- range $command, $process := $all }}
{{- if (index $.Values $command).enabled }}
{{ $command }}: {{ toJson $process }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root and a command. The user's own flags come last, and so win. */}}
{{- define "snug.args" -}}
{{- $values := .root.Values -}}
- {{ .command }}
{{- if eq .command "admission" }}
- --port={{ $values.admission.port }}
{{- if $values.admission.tlsSecret }}
- --tls-cert-file=/etc/snug/tls/tls.crt
- --tls-private-key=/etc/snug/tls/tls.key
- --client-ca-file=/etc/snug/tls/ca.crt
- --reload-cert
{{- end }}
{{- else }}
- --leader-elect
- --leader-elect-resource-namespace=$(NAMESPACE)
{{- end }}
{{- if and (eq .command "recommender") (include "snug.isOn" $values.recommender.sharding) }}
- --sharding
{{- end }}
{{- if eq .command "nodes" }}
{{- if $values.nodes.cloudConfigSecret }}
- --cloud-config=/etc/snug/cloud/config
{{- end }}
- --cloud-provider={{ required "nodes.cloudProvider must be kwok, clusterapi or magnum" $values.nodes.cloudProvider }}
{{- end }}
{{- range $gate, $isOn := $values.featureGates }}
- --feature-gates={{ $gate }}={{ $isOn }}
{{- end }}
{{- range (index $values .command).args }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* The Secret that holds Redis's password; empty for a user's Redis that has none. */}}
{{- define "snug.redisPasswordSecret" -}}
{{ .Values.redis.passwordSecret | default (ternary "snug-redis" "" (empty .Values.redis.url)) }}
{{- end }}

{{- define "snug.redisPasswordEnv" -}}
- name: REDIS_PASSWORD
  valueFrom:
    secretKeyRef: {name: {{ include "snug.redisPasswordSecret" . | quote }}, key: password}
{{- end }}
