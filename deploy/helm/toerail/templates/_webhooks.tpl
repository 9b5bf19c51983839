{{/* Flattens a list of rules from the values into one entry a resource. Takes root and rules; gives JSON {entries}. */}}
{{- define "toerail.entries" -}}
{{- $forbidden := (include "toerail.generated" (list .root "webhooks") | fromJson).forbiddenCoreResources }}
{{- $entries := list }}
{{- range $rule := .rules }}
{{- range $group := $rule.apiGroups }}
{{- range $resource := $rule.resources }}
{{- if and (eq $group "") (has $resource $forbidden) }}
{{- fail (printf "%s may not name %q in the core group: a slow webhook there would stall the cluster" $.value $resource) }}
{{- end }}
{{- $entries = append $entries (dict
  "group" $group
  "resource" $resource
  "versions" $rule.apiVersions
  "operations" ($rule.operations | default (list "CREATE" "UPDATE"))) }}
{{- end }}
{{- end }}
{{- end }}
{{- dict "entries" $entries | toJson }}
{{- end }}

{{/*
Deals the generated entries and webhook.extraRules out to the validating webhooks, so that no request goes to two.
Gives JSON: a list of entries for each webhook that has any.
*/}}
{{- define "toerail.validatedEntries" -}}
{{- $extras := (include "toerail.entries" (dict "root" . "value" "webhook.extraRules" "rules" .Values.webhook.extraRules) | fromJson).entries }}
{{- $placed := list }}
{{- range $entry := (include "toerail.generated" (list . "webhooks") | fromJson).validate }}
  {{- /* An extra rule takes over the operations that it names, free of the built-in rules' conditions. */}}
  {{- range $extra := $extras }}
    {{- if and (eq $extra.group $entry.group) (has $extra.resource (list "*" $entry.resource)) }}
      {{- range $extra.operations }}{{ $_ := without $entry.operations . | set $entry "operations" }}{{ end }}
    {{- end }}
  {{- end }}
  {{- $webhook := printf "%s%s" (ternary "cluster-" "" (hasKey $entry "clusterScoped")) (ternary "versions" "objects" (hasKey $entry "versions")) }}
  {{- /* No match condition would spare one of these creates, and the API server pays for evaluating any. */}}
  {{- if and (eq $webhook "objects") (has "CREATE" $entry.operations) (not $entry.condition) }}
    {{- $placed = merge (dict "webhook" "creates" "operations" (list "CREATE")) $entry | append $placed }}
    {{- $_ := without $entry.operations "CREATE" | set $entry "operations" }}
  {{- end }}
  {{- if $entry.operations }}{{ $placed = set $entry "webhook" $webhook | append $placed }}{{ end }}
{{- end }}
{{- range $extras }}
  {{- $placed = merge (dict "webhook" "objects" "scope" "Namespaced") . | append $placed }}
  {{- $placed = merge (dict "webhook" "cluster-objects" "scope" "Cluster") . | append $placed }}
{{- end }}
{{- $webhooks := dict }}
{{- range $placed }}
  {{- $webhook := .webhook }}
  {{- if and (eq .group "") (has .webhook (list "objects" "creates")) }}
    {{- $webhook = get (dict "configmaps" "configuration" "secrets" "configuration" "pods" "pods") .resource | default $webhook }}
  {{- end }}
  {{- $_ := append (get $webhooks $webhook | default list) . | set $webhooks $webhook }}
{{- end }}
{{- toJson $webhooks }}
{{- end }}

{{/*
One webhook. Takes root, name, path and entries and, optionally, failurePolicy, timeoutSeconds, matchPolicy,
objectSelector (a list of expressions), everyNamespace and everyRequest.
*/}}
{{- define "toerail.webhook" -}}
{{- $root := .root }}
{{- $values := $root.Values -}}
- name: {{ .name }}.toerail.internal
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: {{ .failurePolicy | default $values.failurePolicy }}
  matchPolicy: {{ .matchPolicy | default "Equivalent" }}
  timeoutSeconds: {{ .timeoutSeconds | default $values.webhook.timeoutSeconds }}
  clientConfig:
    service:
      namespace: {{ $root.Release.Namespace | quote }}
      name: {{ include "toerail.fullname" $root }}
      port: {{ $values.service.port }}
      path: {{ .path }}
    {{- if and (eq $values.tls.mode "existingSecret") $values.tls.existingSecret.caBundle }}
    caBundle: {{ b64enc $values.tls.existingSecret.caBundle }}
    {{- end }}
  {{- if not .everyNamespace }}
  {{- $skipped := concat (list $root.Release.Namespace "kube-system" "kube-node-lease") ($values.webhook.excludedNamespaces | default list) | uniq }}
  {{- $selector := $values.webhook.namespaceSelector | default dict }}
  namespaceSelector:
    {{- with $selector.matchLabels }}
    matchLabels: {{ toJson . }}
    {{- end }}
    matchExpressions:
      - { key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson $skipped }} }
      {{- range $selector.matchExpressions }}
      - {{ toJson . }}
      {{- end }}
  {{- end }}
  {{- with .objectSelector }}
  objectSelector:
    matchExpressions:
      {{- range . }}
      - {{ . }}
      {{- end }}
  {{- end }}
  rules:
    {{- range .entries }}
    - { apiGroups: [{{ quote .group }}], apiVersions: {{ .versions | default (list "*") | toJson }}, resources: [{{ quote .resource }}], operations: {{ toJson .operations }}, scope: {{ .scope | default "*" | quote }} }
    {{- end }}
  {{- /* They only save calls: the server ignores the same requests. Older API servers reject the field. */}}
  {{- if and (not .everyRequest) (semverCompare ">=1.30.0-0" $root.Capabilities.KubeVersion.Version) }}
  matchConditions:
    {{- range (include "toerail.generated" (list $root "webhooks") | fromJson).conditions }}
    - name: {{ .name }}
      expression: {{ quote .expression }}
    {{- end }}
    {{- range $index, $entry := .entries }}
    {{- with $entry.condition }}
    - name: {{ $entry.resource }}-{{ $index }}
      expression: {{ printf "request.resource.resource != '%s' || request.resource.group != '%s' || !(request.operation in ['%s']) || (%s)" $entry.resource $entry.group (join "', '" $entry.operations) . | quote }}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- define "toerail.webhookMetadata" -}}
{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.tls.mode "certManager" }}
{{- $_ := printf "%s/%s" .Release.Namespace (include "toerail.fullname" .) | set $annotations "cert-manager.io/inject-ca-from" }}
{{- end }}
{{- include "toerail.metadata" (dict "root" . "clusterScoped" true "annotations" $annotations) }}
{{- end }}
