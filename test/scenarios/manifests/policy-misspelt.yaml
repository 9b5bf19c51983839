apiVersion: v1
kind: ConfigMap
metadata:
  name: platform
  namespace: toerail
  labels: { toerail/policy: "true" }
data:
  policy.yaml: |
    version: 1
    rules:
      route-weight: deny
