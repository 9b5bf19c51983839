{{- with .Values.policy }}
{{- $text := . }}
{{- if kindIs "map" . }}
{{- $policy := deepCopy . }}
{{- /* Helm has read an unquoted 1.30 as 1.3. No release that Toerail supports has a minor of one digit. */}}
{{- if kindIs "float64" $policy.targetVersion }}
{{- $_ := printf "%.2f" $policy.targetVersion | set $policy "targetVersion" }}
{{- end }}
{{- $text = printf "%s\n" (toYaml $policy) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
{{ include "toerail.metadata" (dict "root" $ "suffix" "policy" "labels" (dict "toerail/policy" "true")) }}
{{ dict "data" (dict "policy.yaml" $text) | toYaml }}
{{- end }}
