// The references of well-known custom resources, and those that are only guessed.
import t from 'tap';
import { applyFixes } from '../../support/fixes.ts';
import { isUndecided, judge, type Manifests, SILENT } from '../../support/judge.ts';
import { matchAll } from '../../support/match.ts';
import { manifest } from '../../support/objects.ts';
import { workload } from '../../support/pods/manifests.ts';
import {
  claim,
  configMap,
  custom,
  reading,
  secret,
  service,
  storageClass,
} from '../../support/references.ts';

const check = (batch: Manifests, cluster: Manifests = []) =>
  judge(batch, { rule: 'missing-reference', cluster });
const of =
  (apiVersion: string) =>
  (kind: string, spec: object = {}, name: string | object = 'main') =>
    custom(apiVersion, kind, name, spec);
const [cnpg, eso, source, kustomize, helm, traefik, gateway, argo] = [
  'postgresql.cnpg.io/v1',
  'external-secrets.io/v1',
  'source.toolkit.fluxcd.io/v1',
  'kustomize.toolkit.fluxcd.io/v1',
  'helm.toolkit.fluxcd.io/v2',
  'traefik.io/v1alpha1',
  'gateway.networking.k8s.io/v1',
  'argoproj.io/v1alpha1',
].map(of);
const snapshot = of('snapshot.storage.k8s.io/v1');

/** Each takes the name that it is to hold, and has what is called `main`. */
const REFERRERS: Record<string, [(name: string) => object, Manifests]> = {
  "a backup's credentials": [
    (name) =>
      cnpg(
        'Cluster',
        { backup: { barmanObjectStore: { s3Credentials: { accessKeyId: { name, key: 'id' } } } } },
        'db',
      ),
    secret('main', 'id'),
  ],
  "a scheduled backup's cluster": [(name) => cnpg('ScheduledBackup', { cluster: { name } }), cnpg('Cluster')],
  'a store': [
    (name) => eso('ExternalSecret', { secretStoreRef: { kind: 'ClusterSecretStore', name } }),
    eso('ClusterSecretStore'),
  ],
  "a Kustomization's source": [
    (name) => kustomize('Kustomization', { sourceRef: { kind: 'GitRepository', name } }, 'app'),
    source('GitRepository'),
  ],
  dependsOn: [
    (name) => kustomize('Kustomization', { dependsOn: [{ name }] }, 'app'),
    kustomize('Kustomization'),
  ],
  "a chart's repository": [
    (name) =>
      helm('HelmRelease', { chart: { spec: { sourceRef: { kind: 'HelmRepository', name } } } }, 'app'),
    source('HelmRepository'),
  ],
  "a release's values": [
    (name) => helm('HelmRelease', { valuesFrom: [{ kind: 'ConfigMap', name }] }, 'app'),
    configMap('main', 'a'),
  ],
  'a middleware': [
    (name) => traefik('IngressRoute', { routes: [{ middlewares: [{ name }] }] }),
    traefik('Middleware'),
  ],
  "Traefik's certificate": [
    (name) => traefik('IngressRoute', { tls: { secretName: name } }),
    secret('main', 'tls.crt'),
  ],
  "a snapshot's class": [
    (name) => snapshot('VolumeSnapshot', { volumeSnapshotClassName: name }),
    snapshot('VolumeSnapshotClass'),
  ],
  "a claim's snapshot": [
    (name) => ({
      ...claim('data'),
      spec: { ...claim('data').spec, dataSource: { kind: 'VolumeSnapshot', name } },
    }),
    [snapshot('VolumeSnapshot'), storageClass('any', true)],
  ],
  "a Gateway's class": [(name) => gateway('Gateway', { gatewayClassName: name }), gateway('GatewayClass')],
  'a project in any namespace': [
    (name) => argo('Application', { project: name }),
    argo('AppProject', {}, { name: 'main', namespace: 'argocd' }),
  ],
  "a StatefulSet's Service": [
    (name) => workload({}, { kind: 'StatefulSet', spec: { serviceName: name } }),
    service('main'),
  ],
  'a pull secret': [(name) => workload({ imagePullSecrets: [{ name }] }), secret('main', 'a')],
  'a field in the usual shape': [
    (name) => custom('example.com/v1', 'Queue', 'q', { users: [{ passwordSecretRef: { name, key: 'a' } }] }),
    secret('main', 'a'),
  ],
};

for (const [title, [naming, cluster]] of Object.entries(REFERRERS)) {
  t.test(title, async (t) => {
    const { findings } = await check(naming('mian'), cluster);
    matchAll(t, findings, [{ message: /"mian" does not exist.*but "main" does/ }]);
    t.strictSame(applyFixes(naming('mian'), findings).edited, JSON.parse(JSON.stringify(naming('main'))));
    t.strictSame(await check(naming('main'), cluster), SILENT);
  });
}

t.test('where only a near miss counts', async (t) => {
  for (const title of ["a StatefulSet's Service", 'a pull secret', 'a field in the usual shape']) {
    const [naming, cluster] = REFERRERS[title];
    t.strictSame(await check(naming('other'), cluster), SILENT, title);
  }
  const queue = custom('example.com/v1', 'Queue', 'q', { secretKeyRef: { name: 'main', key: 'b' } });
  matchAll(t, (await check(queue, secret('main', 'a'))).findings, [
    { message: /no key "b"/, certainty: 'likely' },
  ]);
});

t.test("a Service's cluster name in a variable", async (t) => {
  const calling = (host: string) =>
    reading({ env: [{ name: 'URL', value: `pg://me:hunter2@${host}:5432/db` }] });
  const { findings } = await check(calling('mian.default.svc.cluster.local'), service('main'));
  matchAll(t, findings, [{ fix: /write main in place of mian/ }]);
  t.notMatch(JSON.stringify(findings), 'hunter2');
  for (const host of [
    'main.default.svc',
    'db-0.main.default.svc',
    'search.default.svc',
    '$(NAME)mian.default.svc',
  ])
    t.strictSame(await check(calling(host), service('main')), SILENT, host);
});

t.test("a project's destinations", async (t) => {
  const server = 'https://kubernetes.default.svc';
  const app = argo('Application', { project: 'main', destination: { server, namespace: 'shop' } });
  const allowing = (destination: object) => argo('AppProject', { destinations: [destination] });
  for (const destination of [
    { server, namespace: 'web' },
    { server: 'https://other', namespace: '*' },
    { server, namespace: '!shop' },
  ]) {
    const { findings } = await check(app, allowing(destination));
    matchAll(t, findings, [{ message: /does not allow namespace shop/ }]);
  }
  for (const destination of [
    { server: '*', namespace: 'sh*' },
    { name: 'in-cluster', namespace: 'shop' },
    { server, namespace: '!kube-*' },
  ])
    t.strictSame(await check(app, allowing(destination)), SILENT);
});

t.test('a pre-install hook, in a rendered chart', async (t) => {
  const hooked = (object: any, weight: string) => ({
    ...object,
    metadata: {
      ...object.metadata,
      annotations: { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': weight },
    },
  });
  const job = hooked(reading({ envFrom: [{ configMapRef: { name: 'settings' } }] }, { kind: 'Job' }), '0');
  const settings = manifest('v1', 'ConfigMap', 'settings', { data: { a: 'b' } });
  for (const late of [settings, hooked(settings, '5')]) {
    const { findings } = await check([job, late]);
    matchAll(t, findings, [{ message: /only after the hook has run/ }]);
    t.strictSame(await check([job, applyFixes(job, findings, [late]).others]), SILENT, 'the fix mends it');
  }
  t.strictSame(await check([job, settings], settings), SILENT, 'the cluster has it');
});

t.test("an operator's own Secrets are never offered in place of another", async (t) => {
  const database = cnpg('Cluster', { bootstrap: { initdb: { secret: { name: 'main-owner' } } } });
  const { findings } = await check(database);
  matchAll(t, findings, [{ message: /"main-owner" does not exist/ }]);
  t.notMatch(JSON.stringify(findings), /main-(server|ca|superuser|replication)/);
});

t.test('an ExternalSecret may make a ConfigMap in place of a Secret', async (t) => {
  const reader = reading({ envFrom: [{ configMapRef: { name: 'main' } }] });
  const target = { manifest: { apiVersion: 'v1', kind: 'ConfigMap' } };
  t.strictSame(await check([reader, eso('ExternalSecret', { target })]), SILENT);
  matchAll(t, (await check([reader, eso('ExternalSecret')])).findings, [{ message: /ConfigMap "main"/ }]);
});

t.test("a Secret that is named after a database's user and cluster is undecided", async (t) => {
  const name = 'admin.main.credentials.postgresql.acid.zalan.do';
  const batch = [reading({ envFrom: [{ secretRef: { name } }] }), of('acid.zalan.do/v1')('postgresql')];
  isUndecided(t, await check(batch), /postgresql ".*main" may supply/);
});

t.test('of several sources with unrelated names, none is offered as the fix', async (t) => {
  const release = helm('HelmRelease', {
    chart: { spec: { sourceRef: { kind: 'HelmRepository', name: 'one' } } },
  });
  const home = manifest('v1', 'Namespace', release.metadata.namespace ?? 'default');
  const batch = [home, release, source('HelmRepository', {}, 'two'), source('HelmRepository', {}, 'three')];
  matchAll(t, (await judge(batch, { rule: 'missing-reference' })).findings, [
    { message: /only others, such as "t/, fix: /^create the HelmRepository "one"$/ },
  ]);
});

t.test("an Ingress's Middlewares", async (t) => {
  const through = (list: string) =>
    manifest('networking.k8s.io/v1', 'Ingress', {
      name: 'web',
      annotations: {
        'kubernetes.io/ingress.class': 'traefik',
        'traefik.ingress.kubernetes.io/router.middlewares': list,
      },
    });
  const cluster = [
    traefik('Middleware', {}, 'auth'),
    traefik('Middleware', {}, { name: 'my.limit', namespace: 'edge' }),
  ];
  const about = async (batch: Manifests, scene: object = { cluster }) => {
    const { findings, undecided } = await judge(batch, { rule: 'missing-reference', ...scene });
    return { findings, undecided };
  };
  for (const list of [
    'auth@kubernetescrd',
    'default-auth',
    'edge-auth@kubernetescrd',
    'a@file, default-auht@kubernetescrd',
  ]) {
    const { findings } = await about(through(list));
    matchAll(t, findings, [{ message: /no Middleware is called/, fix: /default-auth@kubernetescrd/ }], list);
    t.strictSame(await about(applyFixes(through(list), findings).edited), SILENT, 'the fix mends it');
  }
  matchAll(t, (await about(through('edge-other@kubernetescrd'))).findings, [
    { fix: /^create that Middleware/ },
  ]);
  t.strictSame(await about(through('edge-my-limit@kubernetescrd, auth@file,api@internal')), SILENT);
  const old = through('gone@kubernetescrd');
  t.strictSame(await about(old, { cluster, old }), SILENT, 'an update answers for what it adds');
  isUndecided(t, await about(old, {}), /nothing is known/);
});

t.test("with no cluster, an application's own objects say nothing of the platform's", async (t) => {
  const synced = (name: string) =>
    eso('ExternalSecret', { secretStoreRef: { kind: 'ClusterSecretStore', name } }, name);
  const dashboard = manifest(
    'v1',
    'ConfigMap',
    { name: 'panels', labels: { grafana_dashboard: '1' } },
    { data: { a: 'b' } },
  );
  const annotations = { 'traefik.ingress.kubernetes.io/router.middlewares': 'edge-main@kubernetescrd' };
  for (const batch of [
    [eso('ClusterSecretStore', {}, 'vault'), synced('vault'), synced('aws')],
    [dashboard, reading({ envFrom: [{ configMapRef: { name: 'settings' } }] })],
    [traefik('Middleware'), manifest('networking.k8s.io/v1', 'Ingress', { name: 'web', annotations })],
  ])
    isUndecided(t, await judge(batch, { rule: 'missing-reference' }), /nothing is known/);
});

t.test('an unused object with an unrelated name is offered only as the second way', async (t) => {
  const batch = [
    configMap('tunnel'),
    configMap('flags'),
    reading({ envFrom: ['flags', 'settings'].map((name) => ({ configMapRef: { name } })) }),
  ];
  matchAll(t, (await judge(batch, { rule: 'missing-reference' })).findings, [
    { message: /an unused "tunnel"/, fix: /^create the ConfigMap "settings".*\nor, if you meant "tunnel"/ },
  ]);
});
