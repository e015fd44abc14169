{{- $metadata := dict "metadata" (dict "namespace" .Release.Namespace "labels" .Values.monitoring.labels) }}
{{- if (include "snug.isOn" .Values.monitoring.serviceMonitor) }}
---
{{ merge (.Files.Get "monitoring/service-monitor.yaml" | fromYaml) $metadata | toYaml }}
{{- end }}
{{- if (include "snug.isOn" .Values.monitoring.alerts) }}
{{- $rule := merge (.Files.Get "monitoring/alerts.yaml" | fromYaml) $metadata }}
{{- $groups := list }}
{{- range $rule.spec.groups }}
{{- if dig "enabled" true (index $.Values (trimPrefix "snug-" .name)) }}
{{- $groups = append $groups . }}
{{- end }}
{{- end }}
{{- $_ := set $rule.spec "groups" $groups }}
---
{{ toYaml $rule }}
{{- end }}
{{- if (include "snug.isOn" .Values.monitoring.dashboard) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: snug-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (dict) .Values.monitoring.labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  snug.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
