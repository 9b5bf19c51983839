import t from 'tap';
import { matchAll } from '../support/match.ts';
import { substitute } from '../../src/repository/flux/substitute.ts';
import { manifest } from '../support/objects.ts';
import {
  application,
  chartFrom,
  configMap,
  COPIER_OF_APPS,
  fluxKustomization,
  gitRepository,
  helmRelease,
  helmRepository,
  ociRepository,
} from '../support/repositories/deployers.ts';
import {
  chart,
  checkIn,
  deployment,
  type Files,
  hostPidPatch,
  oldCronJob,
  under,
  write,
} from '../support/repositories/files.ts';
import { needsRenderers, rendered, snapshot, startRendering } from '../support/repositories/rendering.ts';
import { git } from '../support/repositories/server.ts';

const secret = (name: string, stringData: object) => ({ ...configMap(name, {}), kind: 'Secret', stringData });
const ON = { values: { hostPID: true } };

t.test('substitution', async (t) => {
  const known = new Map([
    ['A', 'shop.example'],
    ['UNSET', ''],
  ]);
  const forms = {
    '${A} $A $${A}': 'shop.example $A ${A}',
    '${UNSET}|${UNSET:=1}|${UNSET:-${A}}|${A:=1}': '|1|shop.example|shop.example',
    '${A^} ${A^^} ${A:5:2} ${A/./-} ${A#shop.} ${A%.example}':
      'Shop.example SHOP.EXAMPLE ex shop-example example shop',
    '${OTHER:=1} ${A%.*}': '${OTHER:=1} ${A%.*}',
  };
  for (const [text, result] of Object.entries(forms))
    t.equal(
      substitute(text, (name) => known.get(name)),
      result,
    );
});

for (const helm of ['helm-3', 'helm-4'] as const) {
  t.test(`a HelmRelease's chart comes from any source, with ${helm}`, needsRenderers(helm), async (t) => {
    const versioned = (version: string) =>
      chart(version, {
        'templates/deployment.yaml': oldCronJob('{{ .Release.Name }}-{{ .Chart.Version }}'),
      });
    const { server } = await startRendering(t, helm, versioned('1.0.0'));
    for (const version of ['1.2.0', '2.0.0']) server.addChart('web', version, versioned(version));
    const { url } = server.addGit('charts', {
      'v1.0.0': under('c', versioned('1.0.0')),
      'v2.0.0': under('c', versioned('2.0.0')),
    });
    const { findings, failed } = await rendered({
      'sources/all.yaml': [
        helmRepository('http', { url: server.url }),
        helmRepository('oci', { url: server.ociUrl, type: 'oci', insecure: true }),
        ociRepository('web', { url: `${server.ociUrl}/web`, insecure: true, ref: { tag: '1.0.0' } }),
        gitRepository('head', { url }),
        gitRepository('range', { url, ref: { semver: '>=1.0.0, <2' } }),
      ],
      'releases/all.yaml': [
        helmRelease('a', chartFrom('HelmRepository', 'http', 'web', '1.x')),
        helmRelease('b', { ...chartFrom('HelmRepository', 'http', 'web', '1.x'), targetNamespace: 'lab' }),
        helmRelease('c', chartFrom('HelmRepository', 'oci', 'web', '>=2')),
        helmRelease('d', { chartRef: { kind: 'OCIRepository', name: 'web' }, releaseName: 'named' }),
        helmRelease('e', chartFrom('GitRepository', 'head', './c')),
        helmRelease('f', chartFrom('GitRepository', 'range', './c')),
        helmRelease('g', chartFrom('HelmRepository', 'http', 'web', '9.0.0')),
        helmRelease('h', chartFrom('HelmRepository', 'nowhere', 'web')),
      ],
    });
    t.strictSame(
      findings.map(({ object }) => `${object.namespace}/${object.name}`),
      ['shop/a-1.2.0', 'lab/lab-b-1.2.0', 'shop/c-2.0.0', 'shop/named-1.0.0', 'shop/e-2.0.0', 'shop/f-1.0.0'],
    );
    t.match(findings[0], {
      file: /releases\/all.yaml$/,
      excerpt: 'chart:',
      note: 'in the build of HelmRelease shop/a',
    });
    t.match(failed, [
      /cannot build HelmRelease shop\/g: cannot fetch chart web 9.0.0 from http/,
      /cannot build HelmRelease shop\/h: its source, HelmRepository nowhere, is not among the files/,
    ]);
    t.equal(server.requests.filter((path) => path === '/web-1.2.0.tgz').length, 1, 'a chart is fetched once');
  });
}

t.test('Flux', needsRenderers(), async (t) => {
  const { server } = await startRendering(t);
  const CHARTS = helmRepository('charts', { url: server.url });
  const release = (name: string, spec: object) =>
    helmRelease(name, { ...chartFrom('HelmRepository', 'charts', 'web'), ...spec });
  const from = (kind: string, name: string, more = {}) => ({ valuesFrom: [{ kind, name, ...more }] });
  t.jobs = 3;

  t.test('values', async (t) => {
    const { findings, undecided, failed } = await rendered(
      {
        'all.yaml': [
          CHARTS,
          configMap('on', { 'values.yaml': 'hostPID: true', one: 'true' }),
          secret('on', { 'values.yaml': 'hostPID: true' }),
          { ...secret('sealed', { 'values.yaml': 'ENC[x]' }), sops: { version: '3' } },
          secret('generated', { 'values.yaml': 'hostPID: ENC[AES256_GCM,data:eA==,type:bool]' }),
          release('generated', from('Secret', 'generated')),
          release('inline', ON),
          release('map', from('ConfigMap', 'on')),
          release('overruled', { ...from('ConfigMap', 'on'), values: { hostPID: false } }),
          release('secret', from('Secret', 'on')),
          release('target', from('ConfigMap', 'on', { valuesKey: 'one', targetPath: 'hostPID' })),
          release('optional', { ...from('ConfigMap', 'gone', { optional: true }), ...ON }),
          release('unsure', { ...from('Secret', 'sealed'), ...ON }),
          release('unknown', from('Secret', 'gone', { targetPath: 'hostPID' })),
          release('cured', {
            ...ON,
            postRenderers: [{ kustomize: { patches: [{ patch: hostPidPatch(false, 'cured') }] } }],
          }),
          release('harmed', {
            postRenderers: [{ kustomize: { patches: [{ patch: hostPidPatch(true, 'harmed') }] } }],
          }),
        ],
      },
      { rules: ['pod-security'] },
    );
    t.strictSame(failed, []);
    t.strictSame(
      findings.map(({ action, object, excerpt }) => `${action} ${object.name} ${excerpt}`).sort(),
      [
        'deny harmed - patch: |',
        'deny inline hostPID: true',
        'deny map chart:',
        'deny optional hostPID: true',
        'deny secret chart:',
        'deny target chart:',
        'warn unsure hostPID: true',
      ],
    );
    const reasonFor = (name: string) =>
      undecided
        .filter(({ object }) => object.name === name)
        .map(({ reason }) => reason)
        .join();
    t.match(reasonFor('unsure'), 'the files lack the values in Secret sealed');
    t.match(reasonFor('generated'), 'the files lack the values in Secret generated');
    t.match(reasonFor('unknown'), '${gone}');
  });

  t.test('a fleet: each cluster has its own variables, patches and namespaces', async (t) => {
    const cluster = (hostPid: string, more: object = {}) => ({
      'flux-system/kustomization.yaml': { resources: ['sync.yaml'] },
      'apps.yaml': fluxKustomization('apps', {
        path: './apps',
        targetNamespace: 'shop',
        postBuild: {
          substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }],
          substitute: { NAME: `is-${hostPid}` },
        },
        ...more,
      }),
      'infra.yaml': fluxKustomization('infra', { path: './infra' }),
      'settings.yaml': configMap('settings', { HOST: hostPid }),
    });
    const bootstrapped = (name: string, files: Files) =>
      under(`clusters/${name}`, {
        ...files,
        'flux-system/sync.yaml': fluxKustomization('flux-system', { path: `./clusters/${name}` }),
      });
    const report = await rendered(
      {
        ...bootstrapped('a', cluster('true')),
        ...bootstrapped('b', cluster('false', { patches: [{ patch: hostPidPatch(true, 'patched') }] })),
        'infra/all.yaml': [snapshot, CHARTS],
        'apps/plain.yaml': [deployment('${HOST}', '${NAME}'), deployment('${UNSET:=false}', 'patched')],
        'apps/release/kustomization.yaml': {
          resources: ['release.yaml'],
          configMapGenerator: [
            { name: 'values', files: ['values.yaml'], options: { disableNameSuffixHash: true } },
          ],
        },
        'apps/release/release.yaml': {
          ...release('release', from('ConfigMap', 'values')),
          metadata: { name: 'release' },
        },
        'apps/release/values.yaml': 'hostPID: ${HOST}\n',
      },
      { snapshot: undefined },
    );
    t.strictSame([report.failed, report.left], [[], []]);
    t.strictSame(report.found, [
      'apps/plain.yaml:11 deny pod-security shop/is-true',
      'apps/release/release.yaml:6 deny pod-security shop/release',
      'clusters/b/apps.yaml:19 deny pod-security shop/patched',
    ]);
    t.strictSame(
      report.undecided.filter(({ reason }) => reason.includes('${')),
      [],
    );
  });

  t.test('a variable that only the cluster has stays undecided', async (t) => {
    const postBuild = { substituteFrom: [{ kind: 'Secret', name: 'vars' }] };
    const { found, failed, undecided } = await rendered({
      'ks.yaml': fluxKustomization('apps', { path: './apps', targetNamespace: 'shop', postBuild }),
      'apps/all.yaml': [
        deployment('${HOST:=true}'),
        CHARTS,
        helmRelease('r', chartFrom('HelmRepository', 'charts', 'web', '${V}')),
      ],
    });
    t.strictSame([found, failed], [[], []]);
    for (const name of ['${HOST}', '${V}'])
      t.ok(
        undecided.some(({ reason }) => reason.includes(name)),
        name,
      );
  });

  t.test('this repository is read from the working tree, and another or a tag is fetched', async (t) => {
    const own = server.addGit('fleet', { v1: { 'apps/c.yaml': oldCronJob('tagged') } });
    const other = server.addGit('other', { v1: { 'apps/c.yaml': oldCronJob('other') } });
    const deploying = (name: string, source: object) => [
      gitRepository(name, source),
      fluxKustomization(name, {
        path: 'apps',
        targetNamespace: 'shop',
        sourceRef: { kind: 'GitRepository', name },
      }),
    ];
    const folder = write({
      'apps/c.yaml': oldCronJob('edited'),
      ...under('charts/web', chart()),
      'own.yaml': [
        ...deploying('own', { url: own.url }),
        helmRelease('local', { ...chartFrom('GitRepository', 'own', 'charts/web'), ...ON }),
      ],
      'other.yaml': deploying('other', {
        url: other.url,
        ref: { commit: git(other.folder, 'rev-parse', '--short', 'HEAD') },
      }),
      'tag.yaml': deploying('tag', { url: own.url, ref: { tag: 'v1' } }),
    });
    git(folder, 'init');
    git(folder, 'remote', 'add', 'origin', 'git@127.0.0.1:fleet');
    const { found, failed } = await checkIn(folder, { render: true, snapshot });
    t.strictSame(failed, []);
    t.match(found, [
      /^other.yaml:\d+ .*shop\/other/,
      'apps/c.yaml:1 deny removed-api shop/edited',
      /^tag.yaml:\d+ .*shop\/tagged/,
      /^own.yaml:\d+ .*shop\/local/,
    ]);
  });

  t.test('a release finds what its Kustomization and its siblings bring', async (t) => {
    const uses = '          envFrom: [{configMapRef: {name: settings}}]\n      serviceAccountName: runner\n';
    const files = {
      ...under('web', chart('1.0.0', { 'templates/deployment.yaml': deployment(false) + uses })),
      'cluster/all.yaml': ['apps', 'infra'].map((name) =>
        fluxKustomization(name, { path: name, targetNamespace: 'shop' }),
      ),
      'apps/release.yaml': helmRelease('web', chartFrom('GitRepository', 'flux-system', './web')),
      'apps/settings.yaml': configMap('settings', { a: 'b' }),
      'infra/settings.yaml': configMap('settings', { a: 'b' }),
      'apps/worker.yaml': deployment(false, 'worker') + uses,
      'infra/account.yaml': 'apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: runner}\n',
    };
    const rules = ['pod-prerequisites', 'missing-reference'];
    t.match(await rendered(files, { rules }), { findings: { length: 0 }, failed: { length: 0 } });
    const without = await rendered({ ...files, 'infra/account.yaml': configMap('other', {}) }, { rules });
    matchAll(t, without.findings, [
      { message: /ServiceAccount/, file: /worker.yaml$/ },
      { message: /ServiceAccount/, file: /web.templates.deployment.yaml$/ },
    ]);
  });

  t.test('a source that another Kustomization brings is found', async (t) => {
    const files = (name: string) => ({
      'cluster/all.yaml': ['apps', 'sources'].map((path) => fluxKustomization(path, { path })),
      'apps/release.yaml': helmRelease('web', chartFrom('GitRepository', 'charts', './web')),
      'sources/charts.yaml': gitRepository(name, { url: 'file:///absent' }),
    });
    const about = async (name: string) =>
      (await rendered(files(name), { rules: ['missing-reference'] })).findings.filter(({ path }) =>
        path.includes('chart'),
      );
    t.strictSame(await about('charts'), []);
    matchAll(t, await about('chart'), [{ message: /GitRepository "charts".*"chart"/ }]);
  });

  t.test(
    'a release that is built supplies what it renders, and can be waited for by another build',
    async (t) => {
      const reader =
        deployment(false, 'reader') + '          envFrom: [{configMapRef: {name: web-settings}}]\n';
      const local = chartFrom('GitRepository', 'flux-system', './web');
      const { findings } = await rendered(
        {
          ...under('web', chart()),
          'cluster/all.yaml': ['a', 'b'].map((name) =>
            fluxKustomization(name, { path: `./${name}`, targetNamespace: 'shop' }),
          ),
          'a/all.yaml': [helmRelease('web', local), reader],
          'b/all.yaml': helmRelease('api', { ...local, dependsOn: [{ name: 'web' }, { name: 'wbe' }] }),
        },
        { rules: ['missing-reference'] },
      );
      matchAll(t, findings, [
        { message: /ConfigMap "web-settings" does not exist/ },
        { message: /"wbe".*but "web" does/ },
      ]);
    },
  );

  t.test("with no cluster, a repository's stores of secrets are taken to be all", async (t) => {
    const eso = (kind: string, name: string, spec = {}) =>
      manifest('external-secrets.io/v1', kind, name, { spec });
    const { findings } = await rendered(
      {
        'cluster/all.yaml': ['a', 'b'].map((name) =>
          fluxKustomization(name, { path: `./${name}`, targetNamespace: 'shop' }),
        ),
        'a/all.yaml': eso('ClusterSecretStore', 'bitwarden'),
        'b/all.yaml': eso('ExternalSecret', 'web', {
          secretStoreRef: { kind: 'ClusterSecretStore', name: 'vault' },
        }),
      },
      { rules: ['missing-reference'], snapshot: undefined },
    );
    matchAll(t, findings, [
      { message: /only others, such as "bitwarden"/, fix: /^create the ClusterSecretStore "vault"$/ },
    ]);
  });

  t.test('an Application that is not built excuses a name only if it deploys a chart', async (t) => {
    const about = async (source: object) =>
      rendered(
        {
          'apps/kustomization.yaml': { resources: ['web.yaml', 'gone.yaml'] },
          'apps/web.yaml': application('web', { source: { repoURL: server.url, ...source } }),
          'reader/kustomization.yaml': { namespace: 'shop', resources: ['reader.yaml'] },
          'reader/reader.yaml':
            deployment(false) + '          envFrom: [{configMapRef: {name: web-settings}}]\n',
        },
        { rules: ['missing-reference'] },
      );
    matchAll(t, (await about({ path: 'reader' })).findings, [{ message: /"web-settings" does not exist/ }]);
    const { findings, undecided } = await about({ chart: 'web' });
    t.strictSame([findings, undecided.some(({ reason }) => /not built may supply/.test(reason))], [[], true]);
  });

  t.test("a null in a release's values removes the chart's default", async (t) => {
    const release = (values: object) =>
      rendered({
        ...under('web', chart('1.0.0', { 'values.yaml': 'hostPID: true\n' })),
        'release.yaml': helmRelease('web', { ...chartFrom('GitRepository', 'flux-system', './web'), values }),
      });
    matchAll(t, (await release({})).findings, [{ rule: 'pod-security' }]);
    t.strictSame((await release({ hostPID: null })).findings, []);
  });

  t.test("components, and an ArtifactGenerator's copy", async (t) => {
    const { found, failed } = await rendered({
      'cluster/all.yaml': [
        COPIER_OF_APPS,
        fluxKustomization('web', {
          sourceRef: { kind: 'ExternalArtifact', name: 'apps' },
          path: './web',
          components: ['../jobs'],
        }),
      ],
      'apps/web/kustomization.yaml': { namespace: 'shop', resources: ['../web.yaml'] },
      'apps/web.yaml': deployment(true),
      'apps/jobs/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        resources: ['c.yaml'],
      },
      'apps/jobs/c.yaml': oldCronJob(),
    });
    t.strictSame(
      [found, failed],
      [
        ['apps/web.yaml:11 deny pod-security shop/web', 'apps/jobs/c.yaml:1 deny removed-api shop/export'],
        [],
      ],
    );
  });
});
