{{- define "labels" -}}
labels:
  helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  app.kubernetes.io/name: {{ .Chart.Name }}
  app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "jobSpec" -}}
spec:
  template:
    spec:
      {{- with . }}
      serviceAccountName: {{ . }}
      {{- end }}
      restartPolicy: OnFailure
      containers: [{name: job, image: localhost/job}]
{{- end }}
