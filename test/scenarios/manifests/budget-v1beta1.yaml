apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: { name: istiod, namespace: shop }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: istiod }
