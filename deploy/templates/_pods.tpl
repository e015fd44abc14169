{{- define "snug.labels" -}}
app: {{ . }}
app.kubernetes.io/name: {{ . }}
app.kubernetes.io/part-of: snug
{{- end }}

{{/* Takes the root and a section of the values. Gives podDefaults with that section's keys in place of theirs. */}}
{{- define "snug.podSettings" -}}
{{- $settings := deepCopy .root.Values.podDefaults -}}
{{- range $key, $value := index .root.Values .section }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* Takes a name and pod settings. */}}
{{- define "snug.podMetadata" -}}
labels:
  {{- mergeOverwrite (include "snug.labels" .name | fromYaml) (.settings.podLabels | default dict) | toYaml | nindent 2 }}
annotations:
  kubernetes.io/description: |-
    Part of Snug. Pending on a kwok cluster? Nothing runs on fake nodes.
    Start Snug beside the cluster instead, with `snug up` or `docker compose up`.
  {{- with .settings.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes the root and pod settings. */}}
{{- define "snug.podSpec" -}}
{{- $security := dict "runAsNonRoot" true "runAsUser" 65534 "runAsGroup" 65534 "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- range $key, $value := .settings.securityContext }}
{{- $_ := set $security $key $value }}
{{- end }}
{{- if include "snug.isOn" .settings.platformPicksUser }}
{{- $security = omit $security "runAsUser" "runAsGroup" }}
{{- end -}}
securityContext:
  {{- toYaml $security | nindent 2 }}
enableServiceLinks: false
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with index $.settings $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Helm reads numbers from files and from earlier releases as floats, and would print 20261230 as 2.026123e+07. */}}
{{- define "snug.text" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{/* Empty for a switch that is off. To Helm itself, every word is true. */}}
{{- define "snug.isOn" -}}
{{ if and . (not (has (lower (toString .)) (list "false" "no" "off" "0"))) }}true{{ end }}
{{- end }}

{{- define "snug.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
