{{- if eq .Values.tls.mode "certManager" }}
{{- $name := include "toerail.fullname" . }}
{{- $issuer := .Values.tls.certManager.issuerRef }}
{{- if not $issuer }}
{{- /* A long-lived CA, so that renewing the serving certificate never waits on a new bundle. */}}
{{- $issuer = dict "kind" "Issuer" "name" (printf "%s-ca" $name) -}}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "toerail.metadata" (dict "root" . "suffix" "self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "toerail.metadata" (dict "root" . "suffix" "ca") }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  {{- /* With the same key, a renewed CA still vouches for the serving certificate in use. */}}
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Never }
  issuerRef: { kind: Issuer, name: {{ $name }}-self-signed }
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "toerail.metadata" (dict "root" . "suffix" "ca") }}
spec:
  ca: { secretName: {{ $name }}-ca }
---
{{ end -}}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "toerail.metadata" (dict "root" .) }}
spec:
  secretName: {{ include "toerail.tlsSecret" . }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  duration: 2160h0m0s
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
  usages: [digital signature, server auth]
  issuerRef: {{ toJson $issuer }}
{{- end }}
