// What `check` makes of a repository without --render.
import { join } from 'node:path';
import t from 'tap';
import { toerail } from '../support/cli.ts';
import {
  application,
  chartFrom,
  COPIER_OF_APPS,
  fluxKustomization,
  helmRelease,
} from '../support/repositories/deployers.ts';
import {
  chart,
  checkIn,
  deployment,
  hostPidPatch,
  namespaceAt,
  oldCronJob,
  under,
  write,
} from '../support/repositories/files.ts';
import { ROOT } from '../support/shared.ts';

const given = (name: string) => join(ROOT, 'test', 'repositories', name);
const BASELINE = namespaceAt('baseline');
const EMPTY = 'apiVersion: v1\nkind: List\nitems: []\n';
const ON_PODS = ['pod-security', 'hpa-needs-requests'];

t.test("a kustomization's namespace counts", async (t) => {
  t.strictSame((await checkIn(given('fault-hidden-by-namespace'))).found, [
    'app.yaml:15 deny pod-security shop/web',
  ]);
  const operators = await checkIn(given('namespaces-by-kustomization'), { rules: ['olm-prerequisites'] });
  t.match(operators, { findings: { length: 0 }, objects: 4 });
  t.strictSame(
    new Set(operators.undecided.map(({ object }) => object.namespace)),
    new Set(['operator-a', 'operator-b']),
  );
});

t.test('a patch is no object, in a folder or by name', async (t) => {
  const report = await checkIn(given('patch-fragment'), { rules: ON_PODS });
  t.match(report, {
    findings: { length: 0 },
    objects: 3,
    notices: [/not built.*1 kustomization; add --render/],
  });
  t.strictSame(report.left, [
    'kustomization.yaml: this kustomization is not built; --render builds it',
    'patch.yaml: a part of a kustomization, not an object',
  ]);
  const named = await checkIn(given('patch-fragment'), { paths: ['patch.yaml'], snapshot: BASELINE });
  t.match(named, { objects: 0, failed: [/nothing to check/] });
});

t.test('a base that an overlay completes draws only the findings that no overlay can cure', async (t) => {
  const folder = write({
    'base/kustomization.yaml': { resources: ['web.yaml', 'cron.yaml'] },
    'base/web.yaml': deployment(true),
    'base/cron.yaml': oldCronJob(),
    'prod/Kustomization': {
      namespace: 'shop',
      resources: ['../base'],
      patches: [{ path: 'safe.yaml' }, { path: 'more.yaml', target: { kind: 'CronJob' } }],
      configMapGenerator: [{ name: 'settings', files: ['job=job.yaml'] }],
    },
    'prod/safe.yaml': hostPidPatch(false),
    'prod/more.yaml': 'kind: CronJob\nspec: {suspend: true}\n',
    'prod/job.yaml': oldCronJob('data'),
    'prod/old-patch.yaml': oldCronJob('unused'),
  });
  const report = await checkIn(folder, { snapshot: BASELINE });
  t.strictSame([report.found, report.failed], [['base/cron.yaml:1 deny removed-api shop/export'], []]);
  t.match(
    report.undecided.find(({ rule }) => rule === 'pod-security'),
    { reason: '--render builds it' },
  );
  t.match(await checkIn(folder, { paths: ['prod'] }), {
    objects: 0,
    failed: [/nothing to check/],
    notices: [/--render/],
  });
});

t.test('a finding stands unless the kustomization can reach its field', async (t) => {
  const certificate =
    'apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: tls}\nspec: {duration: 90d}\n';
  const rules = ['certificate-duration'];
  const count = async (fields: object) => {
    const folder = write({
      'kustomization.yaml': { resources: ['c.yaml'], ...fields },
      'c.yaml': certificate,
    });
    return (await checkIn(folder, { rules })).findings.length;
  };
  t.equal(await count({ commonLabels: { a: 'b' }, images: [{ name: 'web' }] }), 1);
  t.equal(await count({ patches: [{ patch: hostPidPatch(true) }] }), 1);
  t.equal(await count({ patches: [{ patch: '[]', target: { kind: 'Certificate' } }] }), 0);
  t.equal(await count({ replacements: [{ path: 'r.yaml' }] }), 0);
});

t.test('no namespace is guessed', async (t) => {
  const folder = write({
    'kustomization.yaml': { resources: ['web.yaml'] },
    'web.yaml': [deployment(true), oldCronJob()],
  });
  const snapshot = namespaceAt('baseline', 'default');
  t.strictSame((await checkIn(folder, { snapshot })).found, ['web.yaml:16 deny removed-api export']);
  t.match((await checkIn(folder, { snapshot, namespace: 'default' })).found, [
    /pod-security default\/web/,
    /default\/export/,
  ]);
});

t.test('what Flux or Argo CD deploys lands in the namespace that they give', async (t) => {
  const source = { repoURL: 'https://git.example.test/fleet', path: 'b' };
  const folder = write({
    'fleet.yaml': [
      BASELINE,
      fluxKustomization('a', { path: './a', targetNamespace: 'shop' }),
      application('b', { source }),
      fluxKustomization('c', {
        path: './c',
        targetNamespace: 'shop',
        patches: [{ patch: hostPidPatch(false, 'c') }],
      }),
      helmRelease('d', chartFrom('HelmRepository', 'charts', 'web')),
    ],
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/web.yaml`, deployment(true, name)])),
    ...under('web', chart()),
  });
  const { found, notices } = await checkIn(folder);
  t.strictSame(found, ['a/web.yaml:11 deny pod-security shop/a', 'b/web.yaml:11 deny pod-security shop/b']);
  t.match(notices, [/1 chart, 2 Flux Kustomizations, 1 Application and 1 HelmRelease; add --render/]);
});

t.test('a broken kustomization is an error, and one that includes itself ends', async (t) => {
  t.match((await checkIn(write({ 'kustomization.yaml': 'resources: [a\n', 'a.yaml': BASELINE }))).failed, [
    /^kustomization.yaml:1 broken YAML/,
  ]);
  const circle = write({
    'a/kustomization.yaml': { resources: ['../b', 'c.yaml'] },
    'b/kustomization.yaml': { resources: ['../a'] },
    'a/c.yaml': oldCronJob(),
  });
  t.strictSame((await checkIn(circle)).found, ['a/c.yaml:1 deny removed-api export']);
});

t.test('a value that holds a variable is undecided', async (t) => {
  const rules = ['certificate-duration', 'route-weights'];
  const { findings, undecided } = await checkIn(given('flux-variables'), { rules });
  t.strictSame(findings, []);
  t.match(
    undecided.filter(({ rule }) => rules.includes(rule)),
    [{ reason: '${CERT_DURATION}' }, { reason: '${CANARY_WEIGHT}' }],
  );

  const judged = (...documents: string[]) =>
    checkIn(write({ 'a.yaml': documents }), { namespace: 'shop', snapshot: EMPTY, rules: ['pod-security'] });
  for (const documents of [
    [BASELINE, deployment('${HOST}')],
    [namespaceAt('${HOST}'), deployment(true)],
  ]) {
    const report = await judged(...documents);
    t.strictSame(report.found, []);
    t.ok(report.undecided.some(({ object, reason }) => object.name === 'web' && reason.includes('${HOST}')));
  }
  const script = `${deployment(true).replace('web:1', '${IMAGE}')}          args: ["\${HOME}"]\n`;
  t.match(
    (await judged(BASELINE, script)).found,
    [/deny pod-security/],
    'but a script or an image excuses nothing',
  );
});

t.test('offline, PodSecurityPolicies are undecided only where they can exist', async (t) => {
  const folder = write({ 'web.yaml': deployment(false) });
  const isUndecided = async (versions: object) =>
    (await checkIn(folder, versions)).undecided.some(({ rule }) => rule === 'psp-access');
  t.equal(await isUndecided({}), false);
  t.equal(await isUndecided({ targetVersion: 25 }), false);
  t.equal(await isUndecided({ targetVersion: 24 }), true);
  t.equal(await isUndecided({ clusterVersion: 24 }), true);
});

t.test("piped input is placed by Helm's Source comment", async (t) => {
  const template = `{{- if true }}\n${oldCronJob('{{ .Release.Name }}')}{{- end }}\n`;
  const cwd = write(under('deploy/helm', chart('1.0.0', { 'templates/cron.yaml': template })));
  const input = ['web', 'other']
    .map((name) => `---\n# Source: ${name}/templates/cron.yaml\n${oldCronJob(name)}`)
    .join('');
  const { findings } = JSON.parse((await toerail(['check', '-o', 'json'], { cwd, input })).stdout);
  t.strictSame(
    findings.map(({ file, line }) => [file, line]),
    [
      ['deploy/helm/templates/cron.yaml', 2],
      ['other/templates/cron.yaml', undefined],
    ],
  );
});

t.test('a snapshot in the folder is not judged', async (t) => {
  const folder = write({
    'cluster.yaml': ['apiVersion: toerail/v1\nkind: Snapshot\n', oldCronJob()],
    'a.yaml': BASELINE,
  });
  t.match(await checkIn(folder), { objects: 1, left: ['cluster.yaml: a snapshot'] });
});

t.test("nor is another tool's file", async (t) => {
  const entity = 'apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: shop}\n';
  const folder = write({ 'catalog-info.yaml': entity, 'mixed.yaml': [entity, BASELINE] });
  t.match(await checkIn(folder), { objects: 2, left: ['catalog-info.yaml: not a manifest'] });
});

t.test('a base that is named alone is still known for a base', async (t) => {
  const folder = write({
    '.git/HEAD': '',
    'base/kustomization.yaml': { resources: ['web.yaml'] },
    'base/web.yaml': deployment(true),
    'prod/kustomization.yaml': { resources: ['../base'], patches: [{ patch: hostPidPatch(false) }] },
  });
  for (const path of ['base', 'base/web.yaml']) {
    const report = await checkIn(folder, { paths: [path], namespace: 'shop', snapshot: BASELINE });
    t.match(report, {
      objects: 1,
      found: { length: 0 },
      left: [/^prod.kustomization.yaml/],
      doubts: [/not built/],
    });
  }
});

t.test('which kinds are served is known without a build', async (t) => {
  const crd = (version: string) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Fleet, plural: fleets}
  versions: [{name: ${version}, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;
  const core =
    'apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.}\nspec: {version: v1}\n';
  const files = {
    'app/kustomization.yaml': {
      resources: ['fleet.yaml'],
      patches: [{ patch: '[]', target: { kind: 'Fleet' } }],
    },
    'app/fleet.yaml': 'apiVersion: example.test/v2\nkind: Fleet\nmetadata: {name: blue}\n',
  };
  const options = { snapshot: `${core}---\n${crd('v1')}`, clusterVersion: 30 };
  t.match((await checkIn(write(files), options)).found, [/^app.fleet.yaml:1 deny/]);
  const upgraded = {
    ...files,
    'crds/kustomization.yaml': { resources: ['crd.yaml'] },
    'crds/crd.yaml': crd('v2'),
  };
  t.strictSame((await checkIn(write(upgraded), options)).found, []);
});

t.test('what is not built may hold what the rest needs', async (t) => {
  const account = (name: string) => `apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: ${name}}\n`;
  const withAccount = (name: string) =>
    checkIn(
      write({
        'web/kustomization.yaml': { namespace: 'shop', resources: ['web.yaml'] },
        'web/web.yaml': `${deployment(false)}      serviceAccountName: web\n`,
        'infra/kustomization.yaml': { namespace: 'shop', resources: ['a.yaml'], commonLabels: { a: 'b' } },
        'infra/a.yaml': account(name),
      }),
      { snapshot: BASELINE, rules: ['pod-prerequisites', 'missing-reference'] },
    );
  t.match((await withAccount('billing')).findings, [{ message: /ServiceAccount/ }]);
  const { findings, undecided } = await withAccount('web');
  t.strictSame(findings, []);
  t.ok(undecided.some(({ reason }) => reason.includes('what is not built may supply')));
});

t.test("a folder that is deployed through an ArtifactGenerator's copy is judged whole", async (t) => {
  const sourceRef = { kind: 'ExternalArtifact', name: 'apps' };
  const folder = write({
    'cluster/all.yaml': [
      COPIER_OF_APPS,
      fluxKustomization('web', { sourceRef, path: './web' }),
      fluxKustomization('self', { path: './cluster' }),
    ],
    'apps/web/kustomization.yaml': { namespace: 'shop', resources: ['web.yaml'] },
    'apps/web/web.yaml': deployment(true),
  });
  t.strictSame((await checkIn(folder, { snapshot: BASELINE })).found, [
    'apps/web/web.yaml:11 deny pod-security shop/web',
  ]);
});

t.test('replicas that its Application may ignore are undecided', async (t) => {
  const scaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 9 },
  };
  const found = async (syncOptions: string[]) => {
    const folder = write({
      'app.yaml': application('web', { source: { path: 'web' }, syncPolicy: { syncOptions } }),
      'web/all.yaml': [deployment(false) + '  replicas: 2\n', scaler],
    });
    return (await checkIn(folder, { rules: ['replicas-conflict'] })).found;
  };
  t.match(await found([]), [/replicas-conflict/]);
  t.strictSame(await found(['RespectIgnoreDifferences=true']), []);
});
