{{- /*
The server fills it. Made here, it needs no right to create Secrets and goes with the release.
It has no data field, so neither an upgrade nor a sync has anything to put back.
*/}}
{{- if eq .Values.tls.mode "selfManaged" -}}
apiVersion: v1
kind: Secret
{{ include "toerail.metadata" (dict "root" . "suffix" "tls") }}
type: Opaque
{{- end }}
