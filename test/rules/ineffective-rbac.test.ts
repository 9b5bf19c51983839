import t from 'tap';
import { applyFixes } from '../support/fixes.ts';
import { judge, type Manifests, SILENT } from '../support/judge.ts';
import { matchAll } from '../support/match.ts';
import { manifest } from '../support/objects.ts';
import { workload } from '../support/pods/manifests.ts';
import { binding, definition, role } from '../support/references.ts';

const QUEUES = definition('Queue.example.com', 'queues');
const check = (batch: Manifests, cluster: Manifests = QUEUES) =>
  judge(batch, { rule: 'ineffective-rbac', cluster, clusterVersion: '1.34' });
/** Each rule is `group,group resource`. */
const granting = (...rules: string[]) => ({
  ...role('web'),
  rules: rules.map((rule) => ({
    apiGroups: rule.split(' ')[0]!.split(','),
    resources: [rule.split(' ')[1]],
    verbs: ['get'],
  })),
});

t.test('resources', async (t) => {
  for (const rule of [
    ' pod',
    ' Pods',
    ' pod/log',
    ' pods/logs',
    ' confgimaps',
    ' deployments',
    'v1 pods',
    'apps/v1 deployments',
    'extensions ingresses',
    'example.com queue',
  ]) {
    const { findings } = await check(granting(rule));
    matchAll(t, findings, [{ message: /grants nothing/ }], rule);
    t.strictSame(await check(applyFixes(granting(rule), findings).edited), SILENT, `${rule}, mended`);
  }
  for (const rules of [
    [' pods/log'],
    ['extensions,apps deployments'],
    ['extensions ingresses', 'networking.k8s.io ingresses'],
    ['* pod'],
    [' users'],
    ['serving.knative.dev services'],
    ['example.com topics'],
    ['policy podsecuritypolicies'],
  ])
    t.strictSame(await check(granting(...rules)), SILENT, rules.join());
});

t.test('accounts', async (t) => {
  const [own, plain] = [workload({ serviceAccountName: 'web' }), workload()];
  const [toDefault, toOwn] = ['default', 'web'].map((name) => binding('web', { name }));
  matchAll(t, (await check(toDefault, own)).findings, [
    { message: /runs as "web", which has no binding/, fix: /set name: web/ },
  ]);
  matchAll(t, (await check([toOwn, plain])).findings, [
    { message: /runs as "default"/, fix: /serviceAccountName: web/ },
  ]);
  t.strictSame(await check([toDefault, plain]), SILENT);
  t.strictSame(await check([toOwn, own]), SILENT);
  t.strictSame(
    await check([toDefault, own, workload({}, { name: 'other' })]),
    SILENT,
    'another runs as default',
  );
  t.strictSame(
    await check([toDefault, own, { ...toOwn, metadata: { name: 'own' } }]),
    SILENT,
    'it has rights too',
  );
  t.strictSame(await check([binding('web', { name: 'ci' }), plain]), SILENT, 'an account for a token');
});

t.test('a Role for what belongs to no namespace', async (t) => {
  const nodes = granting(' nodes', 'storage.k8s.io storageclasses', ' pods');
  const wide = { ...nodes, kind: 'ClusterRole' };
  const bound = manifest(nodes.apiVersion, 'ClusterRoleBinding', 'web', {
    roleRef: { kind: wide.kind, name: 'web' },
  });
  t.equal((await check([nodes, wide])).findings.length, 2, 'a ClusterRole that nothing binds');
  matchAll(t, (await check(nodes)).findings, [
    { message: /^nodes belong/ },
    { message: /^storageclasses belong/ },
  ]);
  t.strictSame(await check([nodes, wide, bound]), SILENT, 'a ClusterRole has them too');
  t.strictSame(await check(granting(' namespaces', 'example.com nodes')), SILENT);
  t.strictSame(
    await judge(nodes, { rule: 'ineffective-rbac', cluster: [], request: {} }),
    SILENT,
    'a lone write',
  );
});
