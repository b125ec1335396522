{{- if .Values.scheduler.enabled }}
{{- $labels := dict "app.kubernetes.io/name" "cgroup-operator" "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/component" "scheduler" | toJson }}
{{- $hardened := dict "capabilities" (dict "drop" (list "ALL")) "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true | toJson }}
{{- $image := .Values.scheduler.image }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cgroup-scheduler
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations: {{ include "cgroup-operator.podAnnotations" . }}
    spec:
      serviceAccountName: cgroup-scheduler
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ include "cgroup-operator.nodeSelector" .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson (pick .Values.affinity "nodeAffinity") }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
      # Puts in the Service's address, so that scheduling does not depend on cluster DNS.
      - name: configure
        image: {{ include "cgroup-operator.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        command: [sh, -euc, 'echo "$CONFIG" | sed "s|ADDRESS|${CGROUP_EXTENDER_PORT#tcp://}|" >/config/scheduler.yaml']
        env:
        - name: CONFIG
          value: |
            apiVersion: kubescheduler.config.k8s.io/v1
            kind: KubeSchedulerConfiguration
            leaderElection: {resourceName: cgroup-scheduler, resourceNamespace: {{ .Release.Namespace | quote }}}
            # The extender sees only the nodes that the scheduler has looked at.
            percentageOfNodesToScore: 100
            profiles:
            - schedulerName: cgroup-scheduler
              # Preemption would evict pods from nodes that the extender then refuses.
              plugins: {multiPoint: {disabled: [{name: DefaultPreemption}]}}
            extenders:
            - urlPrefix: "https://ADDRESS"
              filterVerb: filter
              prioritizeVerb: prioritize
              bindVerb: bind
              weight: 5
              httpTimeout: 10s
              nodeCacheCapable: true
              enableHTTPS: true
              tlsConfig:
                serverName: cgroup-extender
                caFile: /etc/extender/tls.crt
                certFile: /etc/extender/tls.crt
                keyFile: /etc/extender/tls.key
        resources: {{ toJson .Values.scheduler.resources }}
        securityContext: {{ $hardened }}
        volumeMounts: [{name: config, mountPath: /config}]
      containers:
      - name: scheduler
        image: {{ printf "%s:%s" $image.repository ($image.tag | default (regexFind "^v[0-9]+[.][0-9]+[.][0-9]+" .Capabilities.KubeVersion.Version)) | quote }}
        command:
        - kube-scheduler
        - --config=/config/scheduler.yaml
        - --authentication-skip-lookup
        # CPUs can come free with no change that the scheduler watches.
        - --pod-max-in-unschedulable-pods-duration=5s
        resources: {{ toJson .Values.scheduler.resources }}
        securityContext: {{ $hardened }}
        livenessProbe:
          httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
          periodSeconds: 2
          timeoutSeconds: 10
        volumeMounts:
        - {name: config, mountPath: /config, readOnly: true}
        - {name: extender, mountPath: /etc/extender, readOnly: true}
      volumes:
      - {name: config, emptyDir: {}}
      - {name: extender, secret: {secretName: {{ .Values.scheduler.tlsSecret | default "cgroup-extender" | quote }}}}
{{- end }}
