apiVersion: v1
kind: ServiceAccount
metadata:
  name: cgroup-operator
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cgroup-operator}
rules:
- {apiGroups: [""], resources: [pods, nodes, namespaces, persistentvolumeclaims], verbs: [list, watch]}
- {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list, watch]}
# For syncPodSpec, which notes the original limits in a condition of the pod.
- {apiGroups: [""], resources: [pods/resize, pods/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
- {apiGroups: [cgroup-operator.dev], resources: [cgroups, cgrouppolicies, clustercgrouppolicies], verbs: [list, watch]}
- apiGroups: [cgroup-operator.dev]
  resources: [cgroups/status, cgrouppolicies/status, clustercgrouppolicies/status]
  verbs: [patch]
- {apiGroups: [cgroup-operator.dev], resources: [cgroupslices], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [cgroup-operator.dev], resources: [cgroupnodes], verbs: [list, watch, create]}
# For the Cgroups that show pinned CPUs.
- {apiGroups: [cgroup-operator.dev], resources: [cgroups], verbs: [create, patch, delete, escalate]}
{{- if .Values.scheduler.enabled }}
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cgroup-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cgroup-operator}
subjects:
- {kind: ServiceAccount, name: cgroup-operator, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cgroup-operator
  namespace: {{ .Release.Namespace | quote }}
rules:
- {apiGroups: [batch], resources: [jobs], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cgroup-operator], verbs: [get, patch]}
# The uninstall hook stops the operator, to take its place.
- {apiGroups: [apps], resources: [deployments/scale], resourceNames: [cgroup-operator], verbs: [patch]}
{{- if .Values.scheduler.enabled }}
# The leader labels its pod, for the extender's Service.
- {apiGroups: [""], resources: [pods], verbs: [patch]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cgroup-operator
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cgroup-operator}
subjects:
- {kind: ServiceAccount, name: cgroup-operator, namespace: {{ .Release.Namespace | quote }}}
