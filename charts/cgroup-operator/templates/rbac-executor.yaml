apiVersion: v1
kind: ServiceAccount
metadata:
  name: cgroup-executor
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cgroup-executor}
rules:
- {apiGroups: [cgroup-operator.dev], resources: [cgroupslices], verbs: [list, watch]}
- {apiGroups: [cgroup-operator.dev], resources: [cgroupslices/status, cgroupnodes/status], verbs: [patch]}
{{- if .Values.agent.enabled }}
# The agent asks its kubelet for the CPU manager's settings.
- {apiGroups: [""], resources: [nodes/configz], verbs: [get]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cgroup-executor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cgroup-executor}
subjects:
- {kind: ServiceAccount, name: cgroup-executor, namespace: {{ .Release.Namespace | quote }}}
