{{- if include "toerail.hasPsp" . -}}
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
{{ include "toerail.metadata" (dict "root" . "clusterScoped" true "annotations" (dict "seccomp.security.alpha.kubernetes.io/allowedProfileNames" "runtime/default,docker/default")) }}
spec:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  requiredDropCapabilities: [ALL]
  volumes: [configMap, projected, secret]
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  hostPorts:
    {{- range list .Values.port .Values.metricsPort }}
    - { min: {{ . }}, max: {{ . }} }
    {{- end }}
  {{- end }}
  runAsUser: { rule: MustRunAsNonRoot }
  seLinux: { rule: RunAsAny }
  {{- range list "fsGroup" "supplementalGroups" }}
  {{ . }}: { rule: MayRunAs, ranges: [{ min: 1, max: 65535 }] }
  {{- end }}
{{- end }}
