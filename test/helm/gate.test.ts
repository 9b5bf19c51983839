import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { versionsFor, withBatch } from '../../src/engine/environment.ts';
import { writeOf } from '../../src/delivery/write.ts';
import { ObjectSet } from '../../src/facts/object-set.ts';
import { SnapshotSource } from '../../src/facts/snapshot-source.ts';
import { OFFLINE } from '../../src/facts/source.ts';
import { parseYaml, toYaml } from '../../src/manifests/kubectl-yaml.ts';
import { contentsOf, MOST_DOCUMENT_MEBIBYTES, MOST_VALUES } from '../../src/helm/contents.ts';
import { reviewRelease } from '../../src/helm/index.ts';
import { MEBIBYTE, MOST_INFLATED_MEBIBYTES, MOST_OBJECTS } from '../../src/helm/decode.ts';
import { withoutSchemas } from '../../src/helm/without-schemas.ts';
import { releaseRecord } from '../support/helm-release.ts';
import { policyOf, SILENT } from '../support/judge.ts';
import { matchAll } from '../support/match.ts';
import { budget, CRON_SPEC } from '../support/objects.ts';
import { serviceAccount, workload } from '../support/pods/manifests.ts';
import { reviewOf, startServer } from '../support/server.ts';
import { needsShared, sharedPath } from '../support/shared.ts';

const PASSWORD = 'hunter2-do-not-print';

const cronJob = {
  apiVersion: 'batch/v1beta1',
  kind: 'CronJob',
  metadata: { name: 'nightly' },
  spec: CRON_SPEC,
};
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { PASSWORD } };

/** On an empty 1.24 cluster, unless `cluster` lists its objects or is null for an unknown one. */
async function gate(record, scene: any = {}) {
  const { cluster = [], entryPoint = 'admission', operation = 'CREATE', beside = [] } = scene;
  const policy = await policyOf(scene.policy);
  const source = cluster ? new SnapshotSource(new ObjectSet(cluster)) : OFFLINE;
  const environment = { policy, source, versions: versionsFor(policy, 24), now: 0, releaseGate: true };
  const request = entryPoint === 'admission' ? { user: 'ci', groups: [], dryRun: false } : undefined;
  const write = { ...writeOf(record, entryPoint, operation), request };
  const batch = [write, ...beside.map((other) => writeOf(other, entryPoint))];
  return reviewRelease(write, request ? environment : withBatch(environment, batch), scene.stopAt);
}
const verdict = async (record, scene = {}) =>
  (await gate(record, scene)).findings.map(({ rule, action }) => `${action} ${rule}`).join();

t.test('a bad release is refused whole, naming each object and its template', async (t) => {
  for (const driver of ['Secret', 'ConfigMap'] as const) {
    const hooks = [
      { events: ['pre-install'], object: budget(undefined, { name: 'early', namespace: 'other' }) },
    ];
    const { findings } = await gate(
      releaseRecord(['# nothing', budget(), secret, cronJob], { driver, hooks }),
    );
    const denials = findings.filter(({ action }) => action === 'deny');
    t.strictSame(
      denials.map(({ object, message }) => `${object.kind}: ${message.split(': apiVersion: ')[0]}`),
      [
        `${driver}: PodDisruptionBudget "web" in shop/templates/1.yaml`,
        `${driver}: CronJob "nightly" in shop/templates/3.yaml`,
        `${driver}: PodDisruptionBudget "other/early" in shop/templates/hook.yaml`,
      ],
    );
  }
  t.same(await gate(releaseRecord([budget('policy/v1'), secret])), SILENT, 'a sound release');
  t.same(await gate(releaseRecord([])), SILENT, 'an empty release');
});

t.test('the objects of a release are one batch, judged by every rule', async (t) => {
  const namespace = (level) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'shop', labels: { 'pod-security.kubernetes.io/enforce': level } },
  });
  const agent = workload({ hostPID: true }, { kind: 'DaemonSet', namespace: 'shop' });
  const cluster = [namespace('baseline')];
  t.equal(await verdict(releaseRecord([agent]), { cluster }), 'deny pod-security');
  t.equal(await verdict(releaseRecord([namespace('privileged'), agent]), { cluster }), '');
});

t.test('a hook that runs first cannot rely on the rest of the release', async (t) => {
  const job = workload({ serviceAccountName: 'migrator' }, { kind: 'Job' });
  const account = serviceAccount('migrator');
  const hook = (event, object) => ({ events: [event], object });
  const early = releaseRecord([account], { hooks: [hook('pre-install', job)] });
  matchAll(t, (await gate(early)).findings, [
    { rule: 'pod-prerequisites', fix: 'helm.sh/hook: pre-install' },
  ]);
  t.same(await gate(early, { cluster: [account] }), SILENT, 'the cluster has it already');
  t.same(await gate(releaseRecord([account], { hooks: [hook('post-install', job)] })), SILENT);
  t.same(
    await gate(releaseRecord([], { hooks: [hook('pre-install', account), hook('pre-install', job)] })),
    SILENT,
  );
  matchAll(t, (await gate(releaseRecord([], { hooks: [hook('pre-install', job)] }))).findings, [
    { fix: /^add the ServiceAccount "migrator" .* to the Helm chart/ },
  ]);
});

t.test("an operator's cluster-scoped object is ratcheted too", async (t) => {
  const nodeClass = {
    apiVersion: 'karpenter.k8s.aws/v1beta1',
    kind: 'EC2NodeClass',
    metadata: { name: 'main' },
  };
  const policy = 'rules: {removed-api: {operators: {karpenter: "1.1"}}}';
  const upgrade = releaseRecord([nodeClass], { status: 'pending-upgrade', version: 2 });
  t.equal(await verdict(upgrade, { policy }), 'deny removed-api');
  t.equal(await verdict(upgrade, { policy, cluster: [nodeClass] }), 'warn removed-api');
});

t.test("Helm's bookkeeping is never judged", async (t) => {
  for (const status of ['pending-rollback', 'superseded', 'uninstalling', 'uninstalled', 'failed', '']) {
    t.same(await gate(releaseRecord([budget()], { status })), SILENT, status);
  }
  for (const operation of ['UPDATE', 'DELETE']) {
    t.same(await gate(releaseRecord([budget()]), { operation }), SILENT, operation);
  }
  t.equal(await verdict(releaseRecord([budget()], { status: 'deployed' })), 'warn removed-api', 'a restore');
});

t.test('an object gets the verdict that it would get alone', async (t) => {
  const upgrade = releaseRecord([budget()], { status: 'pending-upgrade', version: 2 });
  const writtenAs = (apiVersion) => [
    budget(undefined, { namespace: 'default', managedFields: [{ apiVersion }] }),
  ];
  const cluster = writtenAs('policy/v1beta1');
  t.equal(await verdict(upgrade), 'deny removed-api', 'a new object');
  t.equal(await verdict(upgrade, { cluster }), 'warn removed-api', 'an old fault');
  t.equal(await verdict(releaseRecord([budget()]), { cluster }), 'warn removed-api', 'an adopted object');
  t.equal(await verdict(upgrade, { cluster: writtenAs('policy/v1') }), 'deny removed-api', 'a step back');
  const policy = 'rules: {removed-api: {ratchet: false}}';
  t.equal(await verdict(upgrade, { cluster, policy }), 'deny removed-api');

  const blind = await gate(upgrade, { cluster: null });
  matchAll(t, blind.findings, [{ action: 'warn', note: /may already exist/ }]);
  t.ok(blind.undecided.some(({ rule }) => rule === 'removed-api'));

  t.equal(await verdict(releaseRecord([budget(undefined, { namespace: 'kube-system' })])), '');
  const psp = { apiVersion: 'policy/v1beta1', kind: 'PodSecurityPolicy', metadata: { name: 'web' } };
  t.equal(await verdict(releaseRecord([psp])), 'warn removed-api');
  for (const selector of [
    'kinds: [PodDisruptionBudget]',
    'users: [ci]',
    'labels: {app.kubernetes.io/managed-by: Helm}',
  ]) {
    const excepting = `exceptions: [{rule: removed-api, reason: Soon, ${selector}}]`;
    t.equal(await verdict(upgrade, { policy: excepting }), 'audit removed-api', selector);
  }
});

t.test('a hook is denied only if it runs now', async (t) => {
  const withHook = (event, status) =>
    releaseRecord([], { status, hooks: [{ events: [event], object: budget() }] });
  t.equal(
    await verdict(withHook('post-upgrade', 'pending-upgrade'), {
      cluster: [budget(undefined, { namespace: 'default' })],
    }),
    'deny removed-api',
  );
  for (const event of ['post-upgrade', 'pre-delete', 'test']) {
    t.equal(await verdict(withHook(event, 'pending-install')), 'warn removed-api', event);
  }
});

t.test('in files, the revision that the next upgrade reads is judged', async (t) => {
  const revision = (version, status) => releaseRecord([budget()], { version, status });
  const { findings } = await gate(revision(1, 'deployed'), { entryPoint: 'check' });
  matchAll(t, findings, [{ action: 'deny', fix: /helm mapkubeapis -n default shop$/ }]);
  const beside = [revision(2, 'deployed')];
  t.equal(await verdict(revision(1, 'deployed'), { entryPoint: 'check', beside }), '');
  t.equal(await verdict(revision(3, 'failed'), { entryPoint: 'check', beside }), '');
  t.equal(await verdict(revision(1, 'failed'), { entryPoint: 'check' }), 'warn removed-api');
});

t.test('a record is read to the values that Helm wrote', async (t) => {
  const data = { text: 'é "quoted" \\ 日本語 😀 <&>\n--- not a separator\n'.repeat(9000) };
  const large = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'large' }, data };
  const more = { config: { manifest: 'decoy', hooks: ['"}],\\'] } };
  const objectsOf = async (record) => (await contentsOf(record)).objects.map(({ object }) => object);
  t.strictSame(await objectsOf(releaseRecord([large, budget()], { more })), [large, budget()]);
  const payload = Buffer.from(
    JSON.stringify({ manifest: toYaml(budget()).replaceAll('\n', '\r\n') }, null, 2),
  );
  t.strictSame(await objectsOf(releaseRecord([], { payload })), [budget()], 'never compressed');
});

t.test('YAML that only Go reads is read as Helm reads it', async (t) => {
  // Each value is what Helm's own fromYaml gave.
  for (const [text, value] of [
    [String.raw`a: "it\'s"`, { a: "it's" }],
    [String.raw`"it\'s": "x\\'s\'"`, { "it's": "x\\'s'" }],
    [`a: 'x\\'\nb: x\\'y\nc: |\n  "it\\'s"\nd: "\\'"`, { a: 'x\\', b: "x\\'y", c: `"it\\'s"\n`, d: "'" }],
    ['a:\n|\n x\nb: c', { a: 'x\n', b: 'c' }],
    ['x:\n  a:\n  |\n   y\n  b: c', { x: { a: 'y\n', b: 'c' } }],
    ['a:\n-\n|\n x', { a: ['x\n'] }],
    ['a: |# c\n  b', { a: 'b\n' }],
    ['a: [-, -x]', { a: ['-', '-x'] }],
    ['x:\n  a: [b\nc]', { x: { a: ['b c'] } }],
  ] as const) {
    t.strictSame(parseYaml(`${text}\n`), value, text);
  }
  t.throws(() => parseYaml(String.raw`a: "\'\q"`), /unknown escape/);
  const quotes = Array.from({ length: 100 }, (_, index) => `  key${index}: "it\\'s"`).join('\n');
  const settings = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n${quotes}`;
  t.equal(await verdict(releaseRecord([settings, budget()])), 'deny removed-api');
});

t.test('a document that cannot be read costs only itself', async (t) => {
  const head = 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: runner\n';
  const oversized = `${head}a: ${'b'.repeat(MOST_DOCUMENT_MEBIBYTES * MEBIBYTE)}`;
  const crowded = `${head}a: &a [${'1,'.repeat(999)}]\nb: [${'*a,'.repeat(MOST_VALUES / 1000)}]`;
  const job = workload({ serviceAccountName: 'runner' }, { kind: 'Job' });
  for (const text of [`${head}a: [`, oversized, crowded, 'a: [']) {
    const expected = 'warn release-gate,deny removed-api';
    t.equal(
      await verdict(releaseRecord([text, job, cronJob])),
      expected,
      'and what it may hold is not missed',
    );
  }
  t.equal(
    await verdict(releaseRecord([`${head.replace('runner', 'other')}a: [`, job])),
    'warn release-gate,warn pod-prerequisites',
    'one of another name excuses nothing',
  );
  const hooks = [{ ...secret, stringData: { a: oversized } }, budget()].map((object) => ({
    events: ['pre-install'],
    object,
  }));
  t.equal(await verdict(releaseRecord([], { hooks })), 'warn release-gate,deny removed-api', 'among hooks');
});

t.test('records captured from Helm 3 and 4 are read', needsShared(), async (t) => {
  for (const name of [
    'helm-release-secret-create',
    'helm-release-configmap-create',
    'helm4-release-secret-rollback',
  ]) {
    const { request } = JSON.parse(readFileSync(sharedPath('data', 'reviews', `${name}.json`), 'utf8'));
    const { objects: contents } = await contentsOf(request.object);
    t.ok(contents.length > 0 && contents.every(({ template }) => template?.includes('/templates/')), name);
  }
});

t.test('a large CRD loses its schemas and nothing else', needsShared(), async (t) => {
  const file = sharedPath('data', 'crds', 'gateway-api', 'gateway.networking.k8s.io_httproutes.yaml');
  const text = readFileSync(file, 'utf8');
  const expected: any = parseYaml(text);
  for (const version of expected.spec.versions) version.schema.openAPIV3Schema = {};
  t.strictSame(parseYaml(withoutSchemas(text)), expected);
});

t.test('through the server', async (t) => {
  const server = await startServer({
    clusterVersion: 24,
    snapshot: '{apiVersion: v1, kind: List, items: []}',
  });
  t.teardown(server.stop);
  const answers: unknown[] = [];
  async function send(record) {
    const response = await server.review(reviewOf(record));
    answers.push(response);
    return response;
  }

  const packed = (text) => releaseRecord([], { payload: gzipSync(text, { level: 1 }) });
  const tiny = '---\n{"apiVersion": "v1", "kind": "A"}\n';
  for (const [reason, record] of [
    ['no release data', { ...releaseRecord([]), data: undefined }],
    ["not in Helm's format", releaseRecord([], { payload: Buffer.from(PASSWORD) })],
    ["not in Helm's format", packed(`{"manifest": "${PASSWORD}`)],
    ["not in Helm's format", packed(`{"manifest": "\\q${PASSWORD}"}`)],
    ["not in Helm's format", packed(`{"hooks": {"a": "${PASSWORD}"}}`)],
    ['compressed data is damaged', releaseRecord([], { payload: gzipSync(PASSWORD).subarray(0, 20) })],
    ['templates/1.yaml cannot be read', releaseRecord([secret, `data: [${PASSWORD}`])],
    ['inflates past 32 MiB', packed(Buffer.alloc(MOST_INFLATED_MEBIBYTES * MEBIBYTE + 1))],
    ['larger than 4 MiB', releaseRecord([`a: ${'b'.repeat(MOST_DOCUMENT_MEBIBYTES * MEBIBYTE)}`])],
    ['more than 10000 objects', releaseRecord([tiny.repeat(MOST_OBJECTS + 1)])],
  ] as const) {
    const { allowed, warnings } = await send(record);
    t.equal(allowed, true);
    t.match(
      warnings,
      [new RegExp(`was not (fully )?judged, as .*${reason}.*helm get manifest -n default shop`)],
      reason,
    );
  }

  const refused = await send(releaseRecord([secret, budget()], { more: { config: { PASSWORD } } }));
  t.match(refused, {
    allowed: false,
    status: { message: /\[toerail\/removed-api] PodDisruptionBudget "web"/ },
  });
  t.notMatch(JSON.stringify([answers, await server.metrics()]), PASSWORD, 'no answer holds a secret');
  const logged = JSON.stringify(server.logs);
  t.match(logged, 'sh.helm.release.v1.shop.v1', 'the refusal is logged');
  t.notMatch(
    logged,
    new RegExp(`${PASSWORD}|templates/|PodDisruptionBudget|H4sI|SDRzS`),
    'and nothing of the record',
  );
});

t.test('a release that runs out of time keeps what was found, and says what is left', async (t) => {
  const record = releaseRecord([cronJob, secret, budget()]);
  t.notMatch(await verdict(record), /release-gate/);
  let turns = 0;
  // The gate compares the clock with this before each object, so the time is up after the first.
  const { findings } = await gate(record, { stopAt: { valueOf: () => (turns++ < 1 ? Infinity : 0) } });
  matchAll(t, findings, [
    { action: 'warn', message: /not fully judged, as time ran out before 2 objects/ },
    { action: 'deny', message: /CronJob "nightly"/ },
  ]);
});

t.test('an owner with no apiVersion does not cost the rest of the release', async (t) => {
  const ownerReferences = [{ kind: 'StatefulSet', name: 'db', controller: true }];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'db-0', ownerReferences } };
  t.match(await verdict(releaseRecord([pod, cronJob])), 'deny removed-api');
});
