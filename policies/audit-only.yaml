# Denies nothing, warns of nothing and changes nothing. Findings go to the log, the metrics and the
# API server's audit log. For a first install.
apiVersion: v1
kind: ConfigMap
metadata:
  name: 00-audit-only # policies merge in name order, so your own come later and win
  namespace: toerail
  labels:
    toerail/policy: "true"
data:
  policy.yaml: |
    version: 1
    ceiling: audit
