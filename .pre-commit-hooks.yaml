- id: toerail
  name: toerail check
  description: Finds changes that a Kubernetes cluster accepts now and that fail later, silently.
  entry: toerail check --skip-non-manifests
  language: node
  files: \.(ya?ml|json)$
  # The files of one run are one batch, in which an object may rely on another.
  require_serial: true
