- id: toerail
  name: toerail check
  description: Finds changes that a Kubernetes cluster would accept and that would fail later.
  entry: toerail check
  language: node
  types: [yaml]
  # Helm's templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # One call, so that each file is judged beside the others.
  require_serial: true
