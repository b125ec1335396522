{{- if .Values.scheduler.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: cgroup-extender
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    {{- include "cgroup-operator.selector" . | nindent 4 }}
    cgroup-operator.dev/leader: "true"
  ports: [{port: 443, targetPort: 8443}]
{{- if not .Values.scheduler.tlsSecret }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: cgroup-extender
  namespace: {{ .Release.Namespace | quote }}
data: {{ include "cgroup-operator.extenderTls" . }}
{{- end }}
{{- end }}
