apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "toerail.webhookMetadata" . }}
webhooks:
  {{- include "toerail.webhook" (dict
    "root" .
    "name" "annotations"
    "path" "/mutate"
    "failurePolicy" "Ignore"
    "entries" (include "toerail.generated" (list . "webhooks") | fromJson).mutate) | nindent 2 }}
