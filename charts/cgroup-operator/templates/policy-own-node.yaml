apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: cgroup-executor-own-node}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [cgroup-operator.dev]
      apiVersions: ["*"]
      resources: [cgroupslices/status, cgroupnodes/status]
      operations: [UPDATE]
  matchConditions:
  - name: is-an-executor
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:cgroup-executor'
  validations:
  # The API server signs the pod's node into its token.
  - expression: >-
      (request.kind.kind == 'CgroupSlice' ? oldObject.spec.nodeName : oldObject.metadata.name)
      in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
    reason: Forbidden
    message: an executor may answer only for the node that its pod runs on
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: cgroup-executor-own-node}
spec: {policyName: cgroup-executor-own-node, validationActions: [Deny]}
