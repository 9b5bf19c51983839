{{- /* The rule is off by default. This name sorts first, so any other policy overrides it. */}}
{{- if .Values.writeStorm.enabled -}}
apiVersion: v1
kind: ConfigMap
{{ include "toerail.metadata" (dict "root" . "prefix" "00-" "suffix" "write-storm" "labels" (dict "toerail/policy" "true")) }}
data:
  policy.yaml: |
    version: 1
    rules:
      write-storm: warn
{{- end }}
