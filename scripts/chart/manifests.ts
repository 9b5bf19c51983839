// The chart, rendered for people who do not use Helm.
import { execFileSync } from 'node:child_process';
import { toolPath } from '../../test/support/cluster/tools.ts';
import { ROOT } from '../../test/support/shared.ts';

const HEADER = `# Written by "make generate" from the chart. Do not edit.
# No image is published: build one, and put its name in place of localhost/toerail.
`;

const NAMESPACE = `apiVersion: v1
kind: Namespace
metadata:
  name: toerail
  labels:
    app.kubernetes.io/name: toerail
    pod-security.kubernetes.io/enforce: restricted
`;

// Too new for a PodSecurityPolicy and too old for match conditions, so every supported release accepts it.
const KUBE_VERSION = '1.25.0';

function render(tlsMode: string): string[] {
  const args = ['template', 'toerail', 'deploy/helm/toerail', '--namespace=toerail', '--skip-tests'];
  const text = execFileSync(
    toolPath('helm-3'),
    [...args, `--kube-version=${KUBE_VERSION}`, `--set=tls.mode=${tlsMode}`],
    { cwd: ROOT, encoding: 'utf8' },
  );
  return text
    .replaceAll(/^(# Source: .*| *helm\.sh\/chart: .*| *app\.kubernetes\.io\/managed-by: Helm)\n/gm, '')
    .split(/^---\n/m)
    .filter(Boolean);
}

// Each document starts with a separator, so that the files can be concatenated.
const file = (documents: string[]): string => [HEADER, ...documents].join('---\n');

export function manifestFiles(): Record<string, string> {
  const withCertManager = render('certManager');
  const isCertManagers = (document: string): boolean => document.startsWith('apiVersion: cert-manager.io/');
  return {
    'deploy/manifests/toerail.yaml': file([NAMESPACE, ...render('selfManaged')]),
    // "kubectl apply -f FOLDER" goes in name order, and the namespace must come first.
    'deploy/cert-manager/toerail.yaml': file([
      NAMESPACE,
      ...withCertManager.filter((one) => !isCertManagers(one)),
    ]),
    'deploy/cert-manager/webhook-certificate.yaml': file(withCertManager.filter(isCertManagers)),
  };
}
