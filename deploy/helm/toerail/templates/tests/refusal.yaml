{{- /* The account may create ConfigMaps, as a dry run demands, so it exists only while the test runs. */}}
{{- $access := dict "helm.sh/hook" "test" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "create")) -}}
apiVersion: v1
kind: ServiceAccount
{{ include "toerail.metadata" (dict "root" . "suffix" "test" "annotations" $access) }}
---
{{ include "toerail.role" (dict "root" . "suffix" "test" "annotations" $access "rules" $rules) }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "toerail.fullname" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "toerail.podLabels" (dict "root" . "component" "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  serviceAccountName: {{ include "toerail.fullname" . }}-test
  restartPolicy: Never
  {{- include "toerail.podSettings" . | nindent 2 }}
  containers:
    - name: test
      {{- include "toerail.containerSettings" . | nindent 6 }}
      command:
        - node
        - --input-type=module
        - --eval
        - |
          {{- .Files.Get "files/helm-test.mjs" | trim | nindent 10 }}
      env:
        - { name: NAMESPACE, value: {{ .Release.Namespace | quote }} }
        - { name: TOKEN_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/token }
        - { name: NODE_EXTRA_CA_CERTS, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
