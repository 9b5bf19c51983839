statefulset:
  replicas: 3
init:
  jobAnnotations: {}
