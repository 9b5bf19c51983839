# For clusters with a service mesh: refuses bad route weights, and any Pod that would start without its proxy.
# While an injector is broken, its workloads then get no new Pods, during a node drain too.
apiVersion: v1
kind: ConfigMap
metadata:
  name: 00-mesh # policies merge in name order, so your own come later and win
  namespace: toerail
  labels:
    toerail/policy: "true"
data:
  policy.yaml: |
    version: 1
    rules:
      route-weights: deny
      sidecar-injection:
        action: deny
        denyPods: true
      sidecar-privileges: deny
