{{/* The pod of an executor, for Jobs and for the agent. Takes root, mode, nameField and resources. */}}
{{- define "cgroup-operator.executorPod" -}}
{{- $values := .root.Values -}}
terminationGracePeriodSeconds: 5
serviceAccountName: cgroup-executor
priorityClassName: {{ $values.executor.priorityClassName | quote }}
imagePullSecrets: {{ toJson $values.imagePullSecrets }}
enableServiceLinks: false
tolerations: [{operator: Exists}]
hostNetwork: true  # It starts sooner, and needs no pod address.
hostPID: true  # To read the mount tables of containers.
containers:
- name: executor
  image: {{ include "cgroup-operator.image" .root | quote }}
  imagePullPolicy: {{ $values.image.pullPolicy }}
  command: [python, -m, cgroup_executor]
  terminationMessagePolicy: FallbackToLogsOnError
  env:
  - {name: MODE, value: {{ .mode }}}
  - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  - {name: EXECUTOR_NAME, valueFrom: {fieldRef: {fieldPath: {{ .nameField | quote }}}}}
  {{- if eq .mode "Job" }}
  - {name: IDLE_SECONDS, value: {{ $values.executor.idleSeconds | quote }}}
  {{- else }}
  - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
  - {name: CHECK_SECONDS, value: {{ $values.executor.checkSeconds | quote }}}
  {{- end }}
  resources: {{ toJson .resources }}
  securityContext:
    runAsUser: 0  # The owner of the cgroup files, who needs no capability to write them.
    runAsGroup: 0
    capabilities: {drop: [ALL]}
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    seccompProfile: {type: RuntimeDefault}
    seLinuxOptions: {type: spc_t}
  volumeMounts:
  - {name: cgroup, mountPath: /host/cgroup}
  - {name: journals, mountPath: /host/journals}
  - {name: dev, mountPath: /host/dev, readOnly: true}
  - {name: systemd, mountPath: /host/systemd, readOnly: true}
volumes:
- {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
- {name: journals, hostPath: {path: /run/cgroup-operator, type: DirectoryOrCreate}}
- {name: dev, hostPath: {path: /dev, type: Directory}}
- {name: systemd, hostPath: {path: /run/systemd, type: DirectoryOrCreate}}
{{- end }}
