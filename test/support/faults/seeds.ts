// Valid inputs for the fuzzer to spoil, beside the rules' own examples.

export const FULL_POLICY = `
version: 1
targetVersion: "1.25"
rules:
  argocd-hook: {annotate: all, applications: true}
  write-storm: {action: warn, writesPerHour: 5}
  psp-access: {enforced: true}
  route-weights:
    action: deny
    helpUrl: https://wiki.example.test/routes
    overrides:
      - {action: audit, namespaces: [lab-*]}
      - action: warn
        namespaceSelector: {matchExpressions: [{key: stage, operator: In, values: [test]}]}
customRules:
  pinned-images:
    match: {kinds: [Deployment]}
    expression: object.spec.template.spec.containers.all(c, !c.image.matches(':latest$'))
    message: the image can change under a running workload
    fix: name a version
    action: warn
exceptions:
  - {rule: removed-api, namespaces: [legacy-*], labels: {vendor: acme}, reason: Fixed in March, expires: 2099-03-31}
`;

export const APPLICATION = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: database, namespace: argocd}
spec:
  destination: {server: https://kubernetes.default.svc, namespace: database}
  source:
    repoURL: https://charts.cockroachdb.com
    chart: cockroachdb
    targetRevision: 14.0.0
    helm:
      parameters: [{name: statefulset.replicas, value: "3"}]
`;
