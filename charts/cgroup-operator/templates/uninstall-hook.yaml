apiVersion: batch/v1
kind: Job
metadata:
  name: cgroup-operator-uninstall
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  backoffLimit: 1
  # For a pod that cannot start. One that runs keeps to its own time.
  activeDeadlineSeconds: {{ add (mulf .Values.uninstall.timeoutSeconds 1.5 | int) 110 }}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cgroup-operator, app.kubernetes.io/component: uninstall}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      affinity: {{ toJson (pick .Values.affinity "nodeAffinity") }}
      {{- include "cgroup-operator.operatorPod" . | nindent 6 }}
        command: [python, -m, cgroup_operator, uninstall]
