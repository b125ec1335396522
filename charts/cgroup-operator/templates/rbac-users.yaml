# `edit` and `admin` get only what `view` has, so that who may set limits is a choice.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cgroup-operator-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [cgroup-operator.dev], resources: [cgroups, cgrouppolicies, clustercgrouppolicies], verbs: [get, list, watch]}
---
# For a RoleBinding in a tenant's namespace. It lacks the verb escalate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cgroup-operator-tenant}
rules:
- apiGroups: [cgroup-operator.dev]
  resources: [cgroups, cgrouppolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
