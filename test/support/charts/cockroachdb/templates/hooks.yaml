apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-self-signer
  {{- include "labels" . | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "4"
{{ include "jobSpec" "" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-init
  {{- include "labels" . | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
    {{- with .Values.init.jobAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{ include "jobSpec" .Release.Name }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-self-signer-cleaner
  {{- include "labels" . | nindent 2 }}
  annotations:
    helm.sh/hook: pre-delete
{{ include "jobSpec" "" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers: [{name: test, image: localhost/test}]
