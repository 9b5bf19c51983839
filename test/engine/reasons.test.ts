// Each row of the tables in reasons.ts, shown on a rule that finds the same fault in everything.
import t from 'tap';
import { writeOf } from '../../src/delivery/write.ts';
import { type ConfiguredRule, NO_CEILING, Policy } from '../../src/engine/policy.ts';
import { REASONS_TO_LOWER, REASONS_TO_SKIP } from '../../src/engine/reasons.ts';
import { review } from '../../src/engine/review.ts';
import { Trace } from '../../src/engine/trace.ts';
import { namespaces } from '../../src/facts/namespaces.ts';
import { ObjectSet } from '../../src/facts/object-set.ts';
import { SnapshotSource } from '../../src/facts/snapshot-source.ts';
import { OFFLINE } from '../../src/facts/source.ts';
import { POD } from '../../src/kube/workload.ts';
import { renderTrace } from '../../src/output/verbose.ts';

const web = (metadata: object = {}, spec: object = { replicas: 2 }) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec,
});
const pod = (metadata?: object) => ({ ...web(metadata), apiVersion: 'v1', kind: 'Pod' });
const hook = (events: string) => web({ annotations: { 'helm.sh/hook': events } });
const OF_HELM = web({ annotations: { 'meta.helm.sh/release-name': 'shop' } });
const OWNED = pod({
  ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', controller: true }],
});
const CONTROLLER = { user: 'system:serviceaccount:kube-system:replicaset-controller' };
const EMPTY = new SnapshotSource(new ObjectSet([]));
const inRelease = (release: object) => ({ entryPoint: 'release', write: { release } });
const excepted = (expires?: string) => ({
  settings: { exceptions: [{ rule: ['*'], reason: 'r', expires }] },
});

async function traced(scene: any) {
  const { object = web(), entryPoint = 'admission', fault, ceiling } = scene;
  const configured = {
    rule: {
      id: 'always',
      defaultAction: 'deny',
      targets: [],
      needs: [namespaces],
      *check({ facts }) {
        if (scene.reads) facts.get(namespaces, 'shop');
        yield { path: 'spec', message: 'it will fail', fix: 'mend it', ...fault };
      },
      ...scene.rule,
    },
    action: 'deny',
    overrides: [],
    exceptions: [],
    ratchet: true,
    ...scene.settings,
  } as ConfiguredRule;
  const request = { user: 'ada', groups: [], dryRun: false, ...scene.request };
  const write = {
    ...writeOf(object, entryPoint, scene.old ? 'UPDATE' : 'CREATE'),
    oldObject: scene.old,
    request: entryPoint === 'admission' ? request : undefined,
    ...scene.write,
  };
  const trace = new Trace();
  const environment = {
    policy: new Policy([configured], [], undefined, { ...NO_CEILING, ...ceiling }),
    source: EMPTY,
    versions: { target: 34, targetIsExplicit: false },
    now: Date.parse('2027-01-01'),
    releaseGate: true,
    trace,
    ...scene.environment,
  };
  const outcome = await review(write, environment, [configured]);
  const [{ skipped, faults }] = [...trace][0]!.conclusions as any;
  const reasons = skipped ? [skipped.id] : faults[0]?.reasons.map(({ id }) => id);
  return { trace, outcome, reasons, finding: outcome.findings[0] };
}

/** For each reason, the action that is left and a write to which it applies. */
const SCENES = {
  status: [undefined, { request: { subresource: 'status' } }],
  terminating: [undefined, { object: web({ deletionTimestamp: '2027-01-01T00:00:00Z' }) }],
  'kubernetes-itself': [undefined, { old: web({}, {}), request: CONTROLLER }],
  'own-dry-run': [undefined, { request: { dryRun: true, fieldManager: 'toerail-dry-run' } }],
  'never-applied': [undefined, { object: hook('test'), entryPoint: 'check', environment: { argocd: true } }],
  'system-namespace': [undefined, { object: web({ namespace: 'kube-system' }), ...inRelease({}) }],
  'record-only': [undefined, inRelease({ isCopy: true })],
  mistyped: [undefined, { object: web({}, { replicas: 'two' }) }],
  'workload-judged': [undefined, { object: OWNED, request: CONTROLLER, rule: { oncePerWorkload: true } }],
  'pod-admitted': [undefined, { object: pod(), rule: { targets: [{ ...POD, webhook: 'none' }] } }],
  'release-judged': [
    undefined,
    { object: OF_HELM, request: { fieldManager: 'helm' }, rule: { comparesObjects: true } },
  ],
  'mid-change': [undefined, { object: OWNED, request: CONTROLLER, rule: { comparesObjects: true } }],
  'new-image': [undefined, { old: web(), rule: { ignoresImages: true } }],
  'scale-down': [undefined, { old: web({}, { replicas: 3 }) }],
  'runs-elsewhere': [undefined, { rule: { runsIn: ['check'] } }],
  off: [undefined, { settings: { overrides: [{ action: 'off', namespaces: ['shop'] }] } }],
  'second-look': [undefined, { fault: { secondLook: true } }],
  mended: ['warn', { environment: { isMutating: true } }],
  unconfirmed: [
    'warn',
    {
      reads: true,
      environment: {
        source: Object.assign(new SnapshotSource(new ObjectSet([])), { uncached: () => OFFLINE }),
      },
    },
  ],
  'partial-build': ['warn', { environment: { caveat: 'a Secret of values is missing' } }],
  likely: ['warn', { fault: { certainty: 'likely' } }],
  pending: ['warn', { fault: { certainty: 'pending' } }],
  'denial-harms': ['warn', { fault: { harmOfDenial: 'no other version is served' } }],
  'helm-test': [
    'warn',
    { object: hook('test,test-success'), entryPoint: 'check', rule: { predictsPods: true } },
  ],
  'pod-exists': ['warn', { object: pod(), entryPoint: 'scan', rule: { predictsPods: true } }],
  'gitops-dry-run': [
    'warn',
    { reads: true, request: { dryRun: true, fieldManager: 'kustomize-controller' } },
  ],
  controller: ['warn', { object: OWNED, request: CONTROLLER }],
  scaling: ['warn', { request: { subresource: 'scale' } }],
  ratchet: ['warn', { old: web({}, { replicas: 1 }) }],
  'may-exist': ['warn', inRelease({ mayExist: true })],
  'other-hook': ['warn', inRelease({ isDormantHook: true })],
  'old-revision': ['warn', { ...inRelease({ isCopy: true }), rule: { judgesVersions: 'written' } }],
  'after-gate': ['warn', { object: OF_HELM, request: { fieldManager: 'helm' } }],
  rollback: ['warn', inRelease({ isRollback: true })],
  stored: ['warn', { entryPoint: 'second-look' }],
  audit: ['audit', { settings: { action: 'audit' } }],
  'ceiling-warn': ['warn', { ceiling: { action: 'warn' } }],
  'ceiling-audit': ['audit', { ceiling: { action: 'audit' } }],
  'exception-expiring': ['warn', excepted('2027-01-05')],
  exception: ['audit', excepted()],
} as const;

t.test('every reason does what its row says, and a warning under deny says why', async (t) => {
  t.strictSame(
    Object.keys(SCENES),
    [...REASONS_TO_SKIP, ...REASONS_TO_LOWER].map(({ id }) => id),
  );
  t.match((await traced({})).finding, { action: 'deny', certainty: 'certain', note: undefined });
  for (const [id, [action, scene]] of Object.entries(SCENES)) {
    const { reasons, finding } = await traced(scene);
    t.strictSame([reasons, finding?.action], [[id], action], id);
    if (action === 'warn' && id !== 'mended') t.type(finding?.note, 'string', `${id} says why`);
  }
});

t.test('nothing is pending where the change is whole', async (t) => {
  const fault = { certainty: 'pending', secondLook: true };
  const scenes = [
    ...['kubectl-edit', 'kubectl-set', 'kubectl-patch'].map((fieldManager) => ({
      request: { fieldManager },
    })),
    ...['check', 'scan', 'release'].map((entryPoint) => ({ entryPoint })),
  ];
  for (const scene of scenes) {
    const { finding } = await traced({ ...scene, fault });
    t.match(finding, { action: 'deny', certainty: 'certain' }, JSON.stringify(scene));
  }
  const applied = { request: { fieldManager: 'kubectl-client-side-apply' }, fault: { certainty: 'pending' } };
  t.match((await traced(applied)).finding, { action: 'warn', certainty: 'pending' });
  const inOrder = { ...applied, settings: { denyPending: true } };
  t.match((await traced(inOrder)).finding, { action: 'deny', certainty: 'pending' });
  t.match((await traced({ ...inOrder, fault: { certainty: 'likely' } })).finding, { action: 'warn' });
});

t.test('--verbose says what each rule concluded', async (t) => {
  const printed = async (scene: object) => {
    const { trace, outcome } = await traced(scene);
    return renderTrace(trace, outcome as any);
  };
  t.equal(await printed({ rule: { check: () => [] } }), 'Deployment shop/web\n  always: nothing found\n\n');
  t.match(
    await printed({ reads: true, environment: { source: OFFLINE } }),
    /always: undecided: nothing is known.*\n\n$/,
  );
  t.match(await printed({ rule: { runsIn: ['check'] } }), 'always: not run (runs-elsewhere: ');
  t.match(
    await printed({ fault: { certainty: 'likely', path: 'spec[\u001b]' }, ...excepted() }),
    /always: likely fault at spec\[\\\w+\]: audit \(likely: .*\) \(exception: .*\)\n/,
  );
});
