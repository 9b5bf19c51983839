import t from 'tap';
import { judge, type Manifests, type Scene, SILENT } from '../../support/judge.ts';
import {
  autoscaler,
  budget,
  manifest,
  ownedBy,
  workload,
  type WorkloadParts,
} from '../../support/pods/manifests.ts';
import { followFixes } from '../../support/pods/printed-fix.ts';

const check = (object: Manifests, cluster?: Manifests, scene: Scene = {}) =>
  judge(object, { rule: 'pdb-blocks-drain', cluster, ...scene });
const running = (replicas: number | undefined, parts: WorkloadParts = {}) =>
  workload({}, { ...parts, spec: { replicas } });
const one = budget({ minAvailable: 1 });

t.test('budgets that allow nothing', async (t) => {
  const blocking: [object, number | undefined, string][] = [
    [{ maxUnavailable: 0 }, 9, 'maxUnavailable is 0,'],
    [{ maxUnavailable: '0%' }, 9, 'maxUnavailable is 0%'],
    [{ minAvailable: '100%' }, 9, 'minAvailable is 100%'],
    [{}, 9, 'neither minAvailable nor maxUnavailable'],
    [{ minAvailable: 1 }, undefined, 'only 1 pod, of Deployment "web"'],
    [{ minAvailable: 3 }, 2, 'only 2 pods'],
    [{ minAvailable: '75%' }, 3, 'only 3 pods'],
  ];
  for (const [spec, replicas, message] of blocking) {
    const { findings } = await check(budget(spec), running(replicas));
    t.match(findings, { length: 1, 0: { action: 'warn', message } }, JSON.stringify(spec));
    t.same(
      await check(followFixes(budget(spec), [findings[0].fix]).edited, running(replicas)),
      SILENT,
      'the fix mends it',
    );
  }
  for (const kind of ['StatefulSet', 'ReplicaSet', 'ReplicationController', 'Rollout'] as const) {
    t.match((await check(one, running(1, { kind }))).findings, [{ message: `${kind} "web"` }]);
  }
  const replicaSet = ownedBy(running(1, { kind: 'ReplicaSet' }), 'apps/v1', 'Deployment');
  t.equal((await check(one, [running(1), replicaSet])).findings.length, 1, "a Deployment's pods count once");
});

t.test('near misses', async (t) => {
  const sibling = running(1, { name: 'canary', metadata: { labels: { app: 'web' } } });
  const keda = manifest('keda.sh/v1alpha1', 'ScaledObject', 'web', {
    spec: { scaleTargetRef: { name: 'web' } },
  });
  const misses: Record<string, [Manifests, Manifests]> = {
    'a pod to spare': [one, running(2)],
    'a percentage with one to spare': [budget({ minAvailable: '75%' }), running(4)],
    'maxUnavailable rounds up': [budget({ maxUnavailable: '1%' }), running(1)],
    'minAvailable: 0': [budget({ minAvailable: 0 }), running(1)],
    'two workloads together': [one, [running(1), sibling]],
    'an autoscaler': [one, [running(undefined), autoscaler()]],
    KEDA: [[one, keda], running(undefined)],
    'a DaemonSet': [one, running(undefined, { kind: 'DaemonSet' })],
    'no pods': [one, running(0)],
    'other labels': [one, running(1, { name: 'db' })],
    'another namespace': [one, running(1, { namespace: 'other' })],
    'no selector': [budget({ maxUnavailable: 0, selector: null }), running(1)],
    'an empty selector before policy/v1': [
      { ...budget({ maxUnavailable: 0, selector: {} }), apiVersion: 'policy/v1beta1' },
      running(1),
    ],
    "an operator's budget": [
      ownedBy(budget({ maxUnavailable: 0 }), 'example.com/v1', 'Database'),
      running(1),
    ],
    'replicas raised in the same batch': [[one, running(2)], running(1)],
  };
  for (const [name, [object, cluster]] of Object.entries(misses))
    t.same(await check(object, cluster), SILENT, name);
  t.equal(
    (await check(budget({ minAvailable: 1, selector: {} }), running(1))).findings.length,
    1,
    'an empty selector in policy/v1',
  );
  t.equal(
    (await check(one, [running(3), autoscaler({ maxReplicas: 1 })])).findings.length,
    1,
    'an autoscaler with no room',
  );
});

t.test('the fault is reported once, on what arrives', async (t) => {
  const kinds = async (...args: Parameters<typeof check>) =>
    (await check(...args)).findings.map(({ object }) => object.kind);
  t.same(await kinds([running(1), one], []), ['PodDisruptionBudget']);
  t.same(await kinds([running(1), one], [running(1), one], { door: 'scan' }), ['PodDisruptionBudget']);
  t.same(await kinds(running(1), one, { request: {} }), ['Deployment']);
  t.same(
    await kinds(running(1), [one, running(1)], { request: {} }),
    ['Deployment'],
    'its stored copy adds no pods',
  );
  t.same(await check(running(2), [one, running(1)], { request: {} }), SILENT);
  t.same(
    await check(running(1), budget({ maxUnavailable: 0 }), { request: {} }),
    SILENT,
    'no replicas could mend this one',
  );
  t.same(await check(running(1), one, { old: running(2) }), SILENT, 'scaling down');
});

t.test('with no cluster, the files alone can only warn', async (t) => {
  const policy = { rules: { 'pdb-blocks-drain': 'deny' } };
  t.match(await check([running(1), one], undefined, { policy }), {
    findings: [{ action: 'warn', message: 'unless the cluster runs more' }],
    undecided: { length: 1 },
  });
  t.match((await check(budget({ maxUnavailable: 0 }), undefined, { policy })).findings, [{ action: 'deny' }]);
  t.same(await check([running(1), budget({ maxUnavailable: 1 })]), SILENT);
});
