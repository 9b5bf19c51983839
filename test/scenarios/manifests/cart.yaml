apiVersion: apps/v1
kind: Deployment
metadata: { name: cart, namespace: shop }
spec:
  selector:
    matchLabels: { app: cart }
  template:
    metadata:
      labels:
        app: cart
        servicemesh.oci.oracle.com/sidecar-injection: enabled
    spec:
      serviceAccountName: backend
      containers:
        - { name: cart, image: "registry.k8s.io/pause:3.10" }
