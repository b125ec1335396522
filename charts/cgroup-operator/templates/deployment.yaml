apiVersion: apps/v1
kind: Deployment
metadata:
  name: cgroup-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cgroup-operator.selector" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  # Two operators must not plan at once.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "cgroup-operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cgroup-operator.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: cgroup-operator
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ include "cgroup-operator.nodeSelector" .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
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
        ports:
        - {name: probes, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: probes}
          periodSeconds: 1
          failureThreshold: 180
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          periodSeconds: 2
          timeoutSeconds: 10
        resources: {{ toJson .Values.resources }}
        securityContext:
          capabilities: {drop: [ALL]}
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
