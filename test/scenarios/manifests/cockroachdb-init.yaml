apiVersion: batch/v1
kind: Job
metadata:
  name: cockroachdb-init
  namespace: shop
  labels: { app.kubernetes.io/name: cockroachdb }
  annotations:
    helm.sh/hook: post-install,post-upgrade
spec:
  template:
    spec:
      serviceAccountName: backend
      restartPolicy: OnFailure
      containers:
        - { name: init, image: "registry.k8s.io/pause:3.10" }
