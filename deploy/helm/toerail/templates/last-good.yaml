{{- /*
The server keeps the last good text of each policy here, for replicas that start while one is broken.
It has no data field, so neither an upgrade nor a sync has anything to put back.
*/ -}}
apiVersion: v1
kind: ConfigMap
{{ include "toerail.metadata" (dict "root" . "suffix" "last-good") }}
