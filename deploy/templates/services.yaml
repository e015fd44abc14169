{{- range $process := include "snug.processes" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $process.name }}-metrics
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "snug.labels" $process.name | nindent 4 }}
spec:
  clusterIP: None
  # A process that is not Ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {app: {{ $process.name }}}
  ports:
    - {name: prometheus, port: {{ $process.metricsPort }}, targetPort: prometheus}
{{- end }}
