{{- $knobs := list "cpuset" "cpusetMems" "cpuShare" "cpuPeriod" "pids" "swap" }}
{{- $sets := printf "has(k.%s)" (join ") || has(k." $knobs) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: cgroup-operator-escalate}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [cgroup-operator.dev], apiVersions: ["*"], resources: [cgroups], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: sets-such-a-knob
    expression: >-
      has(object.spec.pod) && [object.spec.pod].exists(k, {{ $sets }})
      || has(object.spec.containers) && object.spec.containers.exists(k, {{ $sets }})
  validations:
  - expression: >-
      oldObject != null && oldObject.spec == object.spec
      || authorizer.requestResource.check('escalate').allowed()
    reason: Forbidden
    message: >-
      {{ join ", " $knobs }} can hurt other pods in ways that no quota sees,
      so a Cgroup that has one needs the verb escalate on cgroups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: cgroup-operator-escalate}
spec: {policyName: cgroup-operator-escalate, validationActions: [Deny]}
