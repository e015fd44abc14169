{{- /* The files under rbac/ are plain manifests for kube-system. */}}
{{- $files := include "snug.processes" . | fromYaml | keys | sortAlpha }}
{{- if and .Values.recommender.enabled (include "snug.isOn" .Values.recommender.sharding) }}
{{- $files = append $files "sharding" }}
{{- end }}
{{- range $file := $files }}
{{- range $.Files.Get (printf "rbac/%s.yaml" $file) | splitList "\n---\n" }}
{{- $object := replace "namespace: kube-system" (printf "namespace: %q" $.Release.Namespace) . | fromYaml }}
{{- if eq $object.kind "ClusterRole" }}
{{- $_ := set $object "rules" (concat $object.rules $.Values.rbac.extraRules) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
