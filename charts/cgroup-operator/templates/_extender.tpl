{{/* The Secret's data: that of the last release, or else new. It is made once, as several templates ask for it. */}}
{{- define "cgroup-operator.extenderTls" -}}
{{- if not .Values.scheduler.tls }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace "cgroup-extender").data }}
{{- if not $data }}
{{- $made := genSelfSignedCert "cgroup-extender" nil (list "cgroup-extender") 36500 }}
{{- $data = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
{{- $_ := set .Values.scheduler "tls" $data }}
{{- end }}
{{- toJson .Values.scheduler.tls }}
{{- end }}

{{/* For the operator and the scheduler, which must both start anew when the certificate changes. */}}
{{- define "cgroup-operator.podAnnotations" -}}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if and .Values.scheduler.enabled (not .Values.scheduler.tlsSecret) }}
{{- $_ := set $annotations "cgroup-operator.dev/extender-tls" (include "cgroup-operator.extenderTls" . | sha256sum) }}
{{- end }}
{{- toJson $annotations }}
{{- end }}
