// Doomed versions and the release gate, through the chart, on the last release that serves them.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { toYaml } from '../../src/manifests/kubectl-yaml.ts';
import { toerail as cli } from '../support/cli.ts';
import {
  installToerail,
  must,
  needsCluster,
  policyConfigMap,
  startCluster,
} from '../support/cluster/index.ts';
import { eventually } from '../support/eventually.ts';
import { releaseRecord } from '../support/helm-release.ts';
import { budget } from '../support/objects.ts';

const PASSWORD = 'hunter2-do-not-print';
const SERVED = ['policy/v1', 'autoscaling/v2'] as const;
const DOOMED = ['policy/v1beta1', 'autoscaling/v2beta1'] as const;

const ISTIOD = { name: 'istiod' };
const autoscaler = (apiVersion: string, targetVersion = 'apps/v1') => ({
  apiVersion,
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: 'istiod' },
  spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: targetVersion, kind: 'Deployment', name: 'istiod' } },
});
const templatesFor = ([budgetVersion, autoscalerVersion]: readonly [string, string]) => ({
  budget: budget(budgetVersion, ISTIOD),
  autoscaler: autoscaler(autoscalerVersion),
  secret: { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'istiod' }, stringData: { PASSWORD } },
  hook: {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'early', annotations: { 'helm.sh/hook': 'pre-install' } },
  },
});
const WIDGETS = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1beta1, served: true, storage: false, deprecated: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`;

t.test('upgrades from 1.24', needsCluster('1.24'), async (t) => {
  const cluster = await startCluster({ version: '1.24', controllers: false });
  t.teardown(cluster.stop);
  const { request } = cluster;

  function chartOf(templates: Record<string, object>) {
    const folder = join(cluster.workspace.folder, 'mesh');
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, 'templates'), { recursive: true });
    writeFileSync(join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: mesh\nversion: 1.0.0\n');
    for (const [name, object] of Object.entries(templates)) {
      writeFileSync(join(folder, 'templates', `${name}.yaml`), toYaml(object));
    }
    return folder;
  }
  const deploy = (major: 3 | 4, namespace: string, templates, env = {}) =>
    cluster.helm(major, ['upgrade', '--install', 'mesh', chartOf(templates), '-n', namespace], { env });
  async function heldIn(namespace: string) {
    const paths = [
      `/api/v1/namespaces/${namespace}/secrets`,
      `/api/v1/namespaces/${namespace}/configmaps`,
      `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`,
      `/apis/autoscaling/v2/namespaces/${namespace}/horizontalpodautoscalers`,
    ];
    const lists = await Promise.all(paths.map((path) => request('GET', path)));
    return lists.flatMap(({ body }) =>
      body.items.map(({ metadata }) =>
        metadata.labels?.owner === 'helm'
          ? `revision ${metadata.labels.version} ${metadata.labels.status}`
          : `${body.kind.replace(/List$/, '')} ${metadata.name}`,
      ),
    );
  }

  for (const name of ['fresh', 'old-3', 'old-4', 'plain']) {
    await request('POST', '/api/v1/namespaces', { metadata: { name } });
  }
  for (const major of [3, 4] as const) await must(deploy(major, `old-${major}`, templatesFor(DOOMED)));
  await cluster.apply(budget('policy/v1beta1', { name: 'old' }), '-n', 'plain');
  await cluster.installCrds(WIDGETS);
  const extraRules = [{ apiGroups: ['example.com'], resources: ['widgets'], operations: ['CREATE'] }];
  const toerail = await installToerail(cluster, { values: { webhook: { extraRules } } });
  const dryRun = (path: string, object: object) => request('POST', `${path}?dryRun=All`, object);
  await eventually('the validating webhooks to be called', async () => {
    const { status } = await dryRun(
      '/api/v1/namespaces/default/secrets',
      releaseRecord([budget(DOOMED[0], ISTIOD)]),
    );
    return status === 422;
  });

  for (const major of [3, 4] as const) {
    t.test(`Helm ${major} refuses a doomed release whole`, async (t) => {
      for (const HELM_DRIVER of ['secret', 'configmap']) {
        const { status, stderr } = await deploy(major, 'fresh', templatesFor(DOOMED), { HELM_DRIVER });
        t.equal(status, 1, HELM_DRIVER);
        t.match(
          stderr,
          /\n\* .*\[toerail\/removed-api] PodDisruptionBudget "istiod" in mesh\/templates\/budget\.yaml: .*1\.25.*\n +fix: use policy\/v1;/,
        );
        t.match(
          stderr,
          /\n\* .*\[toerail\/removed-api] HorizontalPodAutoscaler "istiod" in mesh\/templates\/autoscaler\.yaml: .*\n +fix: use autoscaling\/v2;/,
        );
        t.notMatch(stderr, PASSWORD);
        t.strictSame(await heldIn('fresh'), [], 'nothing is created: no record, no hook and no object');
      }
    });

    t.test(`Helm ${major} keeps, cures, rolls back and uninstalls an older release`, async (t) => {
      const namespace = `old-${major}`;
      const helm = (...args: string[]) => cluster.helm(major, [...args, '-n', namespace]);
      const upgrade = (templates) => deploy(major, namespace, templates);

      const kept = await upgrade(templatesFor(DOOMED));
      t.match(kept, { status: 0, stderr: /toerail\/removed-api.*already had this fault/ }, 'old faults warn');
      const worse = await upgrade({ ...templatesFor(DOOMED), more: budget(DOOMED[0], { name: 'gateway' }) });
      t.match(
        worse,
        { status: 1, stderr: /denied the request: .*PodDisruptionBudget "gateway"/ },
        'a new one is denied',
      );

      // The cure drops the autoscaler, so the rollback has to create one in a doomed version.
      const { autoscaler: dropped, ...cured } = templatesFor(SERVED);
      const cure = await upgrade(cured);
      t.equal(cure.status, 0, cure.output);
      t.notMatch(cure.stderr, 'toerail/removed-api');
      const rollback = await helm('rollback', 'mesh');
      t.equal(rollback.status, 0, rollback.output);
      t.strictSame(await heldIn(namespace), [
        'Secret istiod',
        'revision 1 superseded',
        'revision 2 superseded',
        'revision 3 superseded',
        'revision 4 deployed',
        'ConfigMap early',
        'PodDisruptionBudget istiod',
        'HorizontalPodAutoscaler istiod',
      ]);
      const again = await upgrade(templatesFor(SERVED));
      t.equal(again.status, 0, again.output);
      t.equal((await helm('rollback', 'mesh')).status, 0);

      const { stdout: input } = await must(
        cluster.kubectl(['get', 'secrets', '-n', namespace, '-l', 'owner=helm', '-o', 'yaml']),
      );
      const checked = await cli(['check', '-', '--target-version', '1.25'], { input });
      t.match(
        checked,
        { status: 1, stdout: /mesh\.v6[^]*mapkubeapis[^]*: 2 denied/ },
        'check reads the deployed record',
      );

      t.equal((await helm('uninstall', 'mesh')).status, 0);
      t.strictSame(await heldIn(namespace), ['ConfigMap early'], 'Helm leaves only its hook');
    });
  }

  t.test('the gate logs nothing of a record and may read none', async (t) => {
    t.match(toerail.logs(), 'sh.helm.release.v1.mesh.v1');
    t.notMatch(toerail.logs(), new RegExp(`${PASSWORD}|${btoa(PASSWORD)}|mesh/templates|H4sI|SDRzS`));
    const user = `system:serviceaccount:${toerail.namespace}:${toerail.name}`;
    const may = async (verb: string, resource: string, group = '') => {
      const spec = { user, resourceAttributes: { verb, group, resource, namespace: 'fresh' } };
      return (await request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).body
        .status.allowed;
    };
    t.equal(await may('get', 'poddisruptionbudgets', 'policy'), true);
    for (const verb of ['get', 'list', 'watch']) t.equal(await may(verb, 'secrets'), false, verb);

    const damaged = releaseRecord([], { payload: Buffer.from('not a release') });
    t.match(await dryRun('/api/v1/namespaces/default/secrets', damaged), {
      status: 201,
      warnings: [/was not judged/],
    });
  });

  t.test('a denial reads well in kubectl', async (t) => {
    for (const args of [[], ['--server-side'], ['--dry-run=server']]) {
      const { status, stderr } = await cluster.tryApply(budget(DOOMED[0], ISTIOD), '-n', 'plain', ...args);
      t.equal(status, 1);
      t.match(
        stderr,
        /^The PodDisruptionBudget "istiod" is invalid: apiVersion: \[toerail\/removed-api] policy\/v1beta1 .* 1\.25.*\n {4}fix: use policy\/v1; .*\n$/m,
        `apply ${args.join()}`,
      );
    }
    t.match(await cluster.tryApply(budget(SERVED[0], ISTIOD), '-n', 'plain'), { status: 0, stderr: /^$/ });
  });

  t.test('the ratchet knows which version an object was written in', async (t) => {
    const change = (name: string) =>
      request('PATCH', `/apis/policy/v1beta1/namespaces/plain/poddisruptionbudgets/${name}`, {
        spec: { maxUnavailable: 2 },
      });
    const old = await change('old');
    t.equal(old.status, 200);
    t.match(old.warnings.join(), /toerail\/removed-api.*already had this fault/);
    t.equal((await change('istiod')).status, 422);
  });

  t.test('a target past the table gets a notice', async (t) => {
    const warningsAt = async (targetVersion: string) =>
      (await dryRun('/api/v1/namespaces/toerail/configmaps', policyConfigMap({ targetVersion }, 'far')))
        .warnings;
    t.match(await warningsAt('1.99'), [/1\.99 is newer than 1\.\d+, the newest release/]);
    t.strictSame(await warningsAt('1.30'), []);
  });

  t.test('what only warns', async (t) => {
    const anyone = { rule: 'RunAsAny' };
    const spec = { seLinux: anyone, runAsUser: anyone, supplementalGroups: anyone, fsGroup: anyone };
    const psp = { apiVersion: DOOMED[0], kind: 'PodSecurityPolicy', metadata: { name: 'probe' }, spec };
    const widget = (version: string) => ({
      apiVersion: `example.com/${version}`,
      kind: 'Widget',
      metadata: { name: 'probe' },
    });
    const warningsOn = async (object, resource: string) => {
      const { status, warnings } = await dryRun(`/apis/${object.apiVersion}/${resource}`, object);
      t.equal(status, 201);
      return warnings.filter((warning) => /^\[toerail\/.*api/.test(warning)).join('\n');
    };
    const scalers = 'namespaces/plain/horizontalpodautoscalers';
    t.match(await warningsOn(psp, 'podsecuritypolicies'), /^\[toerail\/removed-api].*no version replaces it/);
    t.match(
      await warningsOn(autoscaler('autoscaling/v2beta2'), scalers),
      /^\[toerail\/deprecated-api].*removed in 1\.26/,
    );
    t.match(
      await warningsOn(autoscaler(SERVED[1], 'extensions/v1beta1'), scalers),
      /^\[toerail\/stale-api-reference]/,
    );
    t.equal(await warningsOn(autoscaler(SERVED[1], 'apps/v1beta2'), scalers), '');
    t.match(
      await warningsOn(widget('v1beta1'), 'namespaces/plain/widgets'),
      /^\[toerail\/deprecated-api].*deprecated by its CRD.*fix: use example\.com\/v1;/,
    );
    t.equal(await warningsOn(widget('v1'), 'namespaces/plain/widgets'), '');
  });
});
