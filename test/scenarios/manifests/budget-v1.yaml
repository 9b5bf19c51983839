apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: istiod, namespace: shop }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: istiod }
