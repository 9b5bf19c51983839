// Argo CD's own objects, and its components as local processes that each use their own ServiceAccount.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { BUNDLE, run } from '../cli.ts';
import { kubeconfigFor } from '../cluster/api.ts';
import { type Cluster, must, toolPath } from '../cluster/index.ts';
import { objectsOf } from '../judge.ts';
import { ROOT, sharedPath } from '../shared.ts';

export const API = '127.0.0.1:8080';
const REPO_SERVER = '127.0.0.1:8081';
const REDIS = '--redis=127.0.0.1:6379';
/** For the components that are not started. */
const NOBODY = '127.0.0.1:1';

const SETTINGS = /^(ServiceAccount|(Cluster)?Role(Binding)?|ConfigMap|Secret)$/;

// The core install has no API server, and so no account for one.
const ADDITIONS = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: argocd-server}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: argocd-server}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argocd-application-controller}
subjects: [{kind: ServiceAccount, name: argocd-server, namespace: argocd}]
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ['*']
  destinations: [{server: '*', namespace: '*'}]
  clusterResourceWhitelist: [{group: '*', kind: '*'}]`;

async function installObjects(cluster: Cluster) {
  const manifests = readFileSync(sharedPath('data', 'argocd', 'core-install-3.4.3.yaml.gz'));
  const objects = objectsOf(gunzipSync(manifests).toString());
  const named = (name: string) => objects.find(({ metadata }) => metadata.name === name);
  named('argocd-secret').stringData = { 'server.secretkey': 'for this test only' };
  named('argocd-cm').data['kustomize.buildOptions'] = '--enable-helm';

  await cluster.installCrds(objects.filter(({ kind }) => kind === 'CustomResourceDefinition'));
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: 'argocd' } });
  const settings = objects.filter(({ kind }) => SETTINGS.test(kind));
  await cluster.apply([settings, ADDITIONS], '--namespace=argocd', '--server-side', '--validate=false');
}

export async function startComponents(cluster: Cluster) {
  const { workspace } = cluster;
  const folder = (name: string) => {
    const path = join(workspace.folder, 'argocd', name);
    mkdirSync(path, { recursive: true });
    return path;
  };
  symlinkSync(BUNDLE, join(folder('bin'), 'toerail'));
  const programs = [toolPath('helm-3'), toolPath('kustomize'), process.execPath];
  const env = {
    PATH: [folder('bin'), ...programs.map(dirname), process.env.PATH].join(delimiter),
    HOME: folder('home'),
    // The default is in /tmp, where two tests would meet.
    ARGOCD_ASK_PASS_SOCK: join(folder('ask'), 'sock'),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_PLUGINSOCKFILEPATH: folder('plugins'),
    ARGOCD_SSH_DATA_PATH: folder('ssh'),
    ARGOCD_TLS_DATA_PATH: folder('tls'),
  };

  async function kubeconfigOf(account: string) {
    const path = `/api/v1/namespaces/argocd/serviceaccounts/${account}/token`;
    const { body } = await cluster.request('POST', path, { spec: { expirationSeconds: 86_400 } });
    const kubeconfig = kubeconfigFor(cluster.server, cluster.caFile, { token: body.status.token });
    return workspace.write(join('argocd', `${account}.kubeconfig`), kubeconfig);
  }

  async function start(name: string, ready: RegExp, args: string[], KUBECONFIG?: string) {
    const own = { ARGOCD_BINARY_NAME: name, TMPDIR: folder(name), KUBECONFIG };
    const daemon = workspace.start(toolPath('argocd'), args, { ...env, ...own });
    await daemon.until(name, () => ready.test(daemon.logs()));
  }

  const startWithAccount = async (name: string, ready: RegExp, args: string[]) =>
    start(name, ready, ['--namespace=argocd', '--repo-server-plaintext', ...args], await kubeconfigOf(name));

  const redis = workspace.start(toolPath('argocd', 'redis-server'), ['--bind', '127.0.0.1', '--save', '']);
  await Promise.all([
    installObjects(cluster),
    redis.until('Redis', () => redis.logs().includes('Ready to accept connections')),
    start('argocd-repo-server', /listening on/, [REDIS, '--disable-tls', '--revision-cache-expiration=1s']),
    start('argocd-cmp-server', /serving on/, [
      `--config-dir-path=${join(ROOT, 'deploy', 'argocd', 'config-management-plugin')}`,
    ]),
  ]);
  await Promise.all([
    startWithAccount('argocd-application-controller', /Starting configmap.secret informers/, [
      REDIS,
      `--repo-server=${REPO_SERVER}`,
      `--commit-server=${NOBODY}`,
    ]),
    startWithAccount('argocd-applicationset-controller', /Starting workers/, [
      `--argocd-repo-server=${REPO_SERVER}`,
      '--enable-scm-providers=false',
      '--metrics-addr=127.0.0.1:8085',
      '--probe-addr=127.0.0.1:8086',
    ]),
    startWithAccount('argocd-server', /serving on port/, [
      REDIS,
      `--repo-server=${REPO_SERVER}`,
      `--dex-server=${NOBODY}`,
      '--insecure',
      '--disable-auth',
    ]),
  ]);

  const cli = {
    PATH: dirname(toolPath('argocd')) + delimiter + process.env.PATH,
    HOME: folder('cli'),
    ARGOCD_SERVER: API,
    ARGOCD_OPTS: '--plaintext',
  };
  return {
    /** Runs a script in which `argocd` is logged in. Throws if it fails. */
    shell: (script: string) => must(run('sh', ['-ec', script], { env: cli })),
  };
}
