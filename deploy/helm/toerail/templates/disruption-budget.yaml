{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "toerail.metadata" (dict "root" .) }}
spec:
  {{- /* Not minAvailable, which would block every drain when there is one replica. */}}
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "toerail.selectorLabels" . | nindent 6 }}
{{- end }}
