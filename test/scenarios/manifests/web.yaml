apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels:
        app: web
    spec:
      serviceAccountName: web
      containers:
        - { name: web, image: "registry.k8s.io/pause:3.10" }
