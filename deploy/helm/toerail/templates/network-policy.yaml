{{- if .Values.networkPolicy.enabled }}
{{- $peers := .Values.networkPolicy -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "toerail.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels:
      {{- include "toerail.instanceLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: {{ .Values.port }}, protocol: TCP }]
      {{- with $peers.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{ port: {{ .Values.metricsPort }}, protocol: TCP }]
      {{- with $peers.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    - ports:
        {{- range $peers.apiServerPorts }}
        - { port: {{ . }}, protocol: TCP }
        {{- end }}
      {{- with $peers.apiServerTo }}
      to: {{ toJson . }}
      {{- end }}
    {{- /* Some clusters give pods the API server's name, not its address. */}}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- end }}
