# `edit` and `admin` get only what `view` has, because these limits bypass ResourceQuota.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cgroup-operator-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [cgroup-operator.dev], resources: [cgroups, cgrouppolicies, clustercgrouppolicies], verbs: [get, list, watch]}
