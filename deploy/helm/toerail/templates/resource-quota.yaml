{{- /* GKE admits the system priority classes outside kube-system only where a quota covers them. */}}
{{- if hasPrefix "system-" .Values.priorityClassName -}}
apiVersion: v1
kind: ResourceQuota
{{ include "toerail.metadata" (dict "root" .) }}
spec:
  hard:
    pods: "{{ add (mul .Values.replicas 3) 10 }}"
  scopeSelector:
    matchExpressions:
      - { scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName }}] }
{{- end }}
