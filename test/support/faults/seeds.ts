// Valid inputs for the fuzzer to spoil, beside the rules' own examples.
import { gzipSync } from 'node:zlib';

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

/** The Secret that Helm writes before it installs these objects. */
export function releaseRecord(objects: object[]) {
  const manifest = objects.map(
    (object) => `---\n# Source: app/templates/all.yaml\n${JSON.stringify(object)}\n`,
  );
  const release = { name: 'app', namespace: 'default', version: 1, manifest: manifest.join('') };
  const packed = gzipSync(JSON.stringify(release)).toString('base64');
  const labels = { owner: 'helm', name: 'app', status: 'pending-install', version: '1' };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'helm.sh/release.v1',
    metadata: { name: 'sh.helm.release.v1.app.v1', namespace: 'default', labels },
    data: { release: Buffer.from(packed).toString('base64') },
  };
}
