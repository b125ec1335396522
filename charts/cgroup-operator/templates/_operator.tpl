{{/* The pod of the operator and of the uninstall hook. It ends in their container, so that each can add to it. */}}
{{- define "cgroup-operator.operatorPod" -}}
serviceAccountName: cgroup-operator
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ include "cgroup-operator.nodeSelector" .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
priorityClassName: {{ .Values.priorityClassName | quote }}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
containers:
- name: operator
  image: {{ include "cgroup-operator.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  env:
  - name: SETTINGS
    value: {{ include "cgroup-operator.settings" . | quote }}
  # kopf asks for the user's name, and the image has no entry for this uid.
  - {name: USER, value: operator}
  resources: {{ toJson .Values.resources }}
  securityContext:
    capabilities: {drop: [ALL]}
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
{{- end }}
