{{- /* The files under rbac/ are plain manifests for kube-system. */}}
{{- range $command, $process := include "snug.processes" . | fromYaml }}
{{- range $.Files.Get (printf "rbac/%s.yaml" $command) | splitList "\n---\n" }}
{{- $object := replace "namespace: kube-system" (printf "namespace: %q" $.Release.Namespace) . | fromYaml }}
{{- if eq $object.kind "ClusterRole" }}
{{- $_ := set $object "rules" (concat $object.rules $.Values.rbac.extraRules) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
