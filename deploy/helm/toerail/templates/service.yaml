apiVersion: v1
kind: Service
{{ include "toerail.metadata" (dict "root" .) }}
spec:
  selector:
    {{- include "toerail.selectorLabels" . | nindent 4 }}
  ports:
    - { name: webhook, port: {{ .Values.service.port }}, targetPort: webhook, appProtocol: https }
    - { name: metrics, port: {{ .Values.metricsPort }}, targetPort: metrics, appProtocol: http }
