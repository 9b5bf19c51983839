# For clusters that Argo CD deploys to: changes Applications so that known Helm hooks cannot deadlock, and
# fails `toerail check` on hooks that run before what they need. docs/argo-cd.md says what it changes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: 00-argocd # policies merge in name order, so your own come later and win
  namespace: toerail
  labels:
    toerail/policy: "true"
data:
  policy.yaml: |
    version: 1
    rules:
      argocd-hook:
        applications: true
      argocd-hook-order: deny
