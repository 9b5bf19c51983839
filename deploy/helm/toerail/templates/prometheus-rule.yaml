{{- if .Values.prometheusRule.enabled }}
{{- $selector := printf "job=%q, namespace=%q" (include "toerail.fullname" .) .Release.Namespace -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "toerail.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"toerail\"" $selector | trim | nindent 2 }}
{{- end }}
