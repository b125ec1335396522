{{- if .Values.scheduler.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cgroup-scheduler
  namespace: {{ .Release.Namespace | quote }}
{{- range list "kube-scheduler" "volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cgroup-scheduler-as-{{ . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:{{ . }}"}
subjects:
- {kind: ServiceAccount, name: cgroup-scheduler, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cgroup-scheduler
  namespace: {{ .Release.Namespace | quote }}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cgroup-scheduler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cgroup-scheduler
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cgroup-scheduler}
subjects:
- {kind: ServiceAccount, name: cgroup-scheduler, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
