{{- if .Values.agent.enabled }}
{{- $labels := dict "app.kubernetes.io/name" "cgroup-operator" "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/component" "agent" | toJson }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cgroup-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
spec:
  selector:
    matchLabels: {{ $labels }}
  # Limits stay in force while an agent is replaced.
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      nodeSelector: {{ include "cgroup-operator.nodeSelector" .Values.agent.nodeSelector }}
      {{- $executor := dict "root" . "mode" "Agent" "nameField" "metadata.name" "resources" .Values.agent.resources }}
      {{- include "cgroup-operator.executorPod" $executor | nindent 6 }}
{{- end }}
