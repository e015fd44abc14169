{{- if .Values.admission.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: vpa-webhook
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "vpa-admission-controller" | nindent 4 }}
spec:
  selector: {app: vpa-admission-controller}
  ports:
    - {port: 443, targetPort: {{ .Values.admission.port }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vpa-admission-controller
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "snug.labels" "vpa-admission-controller" | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: vpa-admission-controller}
{{- end }}
