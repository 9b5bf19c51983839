import t from 'tap';
import { judge, type Manifests, type Scene, SILENT } from '../../support/judge.ts';
import {
  account,
  ALLOWS_EVERYTHING,
  barePod,
  container,
  grant,
  group,
  podWebhook,
  psp,
  serviceAccount,
  workload,
} from '../../support/pods/manifests.ts';

const enforced = (value: unknown) => ({ policy: { rules: { 'psp-access': { enforced: value } } } });
const check = (object: Manifests, cluster: Manifests, scene: Scene = {}) =>
  judge(object, { rule: 'psp-access', cluster, clusterVersion: '1.24', ...enforced(true), ...scene });
const finding = async (...args: Parameters<typeof check>) => (await check(...args)).findings[0];

const tenant = psp('tenant');
const granted = [tenant, grant('tenant', account('default'))];

t.test('the fix grants the narrowest policy that admits the pod', async (t) => {
  t.match(await finding(workload(), [psp('anything', ALLOWS_EVERYTHING), tenant]), {
    action: 'deny',
    message: 'ServiceAccount default may use no PodSecurityPolicy ("tenant" would admit the pod)',
    fix: /--resource-name=tenant && .* --serviceaccount=default:default$/,
  });
});

t.test("Toerail's own policy is the last to be offered", async (t) => {
  const own = psp('guard', { allowPrivilegeEscalation: false });
  own.metadata.labels = { 'app.kubernetes.io/name': 'toerail' };
  t.match(await finding(workload(), [own, tenant]), { fix: '--resource-name=tenant ' });
});

t.test("Toerail's own policy, alone, is no sign of the plugin", async (t) => {
  const own = psp('toerail');
  own.metadata.labels = { 'app.kubernetes.io/name': 'toerail' };
  t.same(await check(workload(), own, enforced('auto')), SILENT);
  t.match(await finding(workload(), own), { action: 'deny' }, 'unless it is known to be on');
});

t.test('the closest usable policy is named, with the fields that it refuses', async (t) => {
  const cluster = [granted, psp('network', { hostNetwork: true }), grant('network', account('default'))];
  t.match(await finding(workload({ hostNetwork: true, hostPID: true }), cluster), {
    path: 'spec.template.spec.hostPID',
    message: '(the closest, "network", refuses it as the pod sets hostPID: true)',
  });
});

t.test('who may use a policy', async (t) => {
  const creators = {
    Deployment: 'replicaset',
    Rollout: 'replicaset',
    StatefulSet: 'statefulset',
    DaemonSet: 'daemon-set',
    CronJob: 'job',
    ReplicationController: 'replication',
  };
  for (const [kind, creator] of Object.entries(creators)) {
    const object = workload({}, { kind: kind as keyof typeof creators });
    const through = (name: string) =>
      check(object, [tenant, grant('tenant', account(`${name}-controller`, 'kube-system'))]);
    t.same(await through(creator), SILENT, `the controller that creates a ${kind}'s pods`);
    t.equal((await through('deployment')).findings.length, 1, 'and no other');
  }
  t.same(await check(workload(), [tenant, grant('tenant', group('system:serviceaccounts:default'))]), SILENT);
  t.same(
    await check(workload(), [tenant, grant('tenant', account('default'), { group: 'extensions' })]),
    SILENT,
  );
  t.same(
    await check([workload(), grant('tenant', account('default'))], tenant),
    SILENT,
    'a grant in the same batch',
  );
  t.ok(
    await finding(workload(), [tenant, grant('tenant', { kind: 'User', name: 'admin' })], { request: {} }),
    'not whoever applies the workload',
  );
  t.match(await finding(barePod(), tenant), { action: 'warn', message: 'unless whoever applies it' });
});

t.test('enforced: auto denies only on evidence', async (t) => {
  const pod = (name: string, creationTimestamp: string, annotations?: object) =>
    barePod({}, { name, namespace: 'toerail', creationTimestamp, annotations });
  const admitted = pod('admitted', '2026-02-01T00:00:00Z', { 'kubernetes.io/psp': 'toerail' });
  const auto = enforced('auto');
  t.match(await finding(workload(), tenant, auto), {
    action: 'warn',
    message: 'if the PodSecurityPolicy plugin is on',
  });
  t.match(await finding(workload(), [tenant, admitted, pod('older', '2026-01-01T00:00:00Z')], auto), {
    action: 'deny',
  });
  t.match(
    await finding(workload(), [tenant, admitted, pod('newer', '2026-03-01T00:00:00Z')], auto),
    { action: 'warn' },
    'the plugin has been turned off',
  );
  t.same(await check(workload(), admitted, auto), SILENT, 'no policy exists');
  t.match(
    await finding(workload(), []),
    { action: 'deny', message: 'the cluster has no policy' },
    'unless it is said to be on',
  );
  t.same(await check(workload(), [tenant, admitted], enforced(false)), SILENT);
  t.same(await check(workload(), tenant, { clusterVersion: '1.25' }), SILENT, 'the plugin is gone');
});

t.test('the pod is judged as the cluster completes it', async (t) => {
  const only = (spec: object) => [psp('tenant', spec), granted[1]];
  const noVolumes = only({ volumes: ['configMap'] });
  t.match(await finding(workload(), noVolumes), {
    message: "the ServiceAccount's token is of type projected",
  });
  const declining = serviceAccount('default', 'default', { automountServiceAccountToken: false });
  t.same(await check(workload(), [noVolumes, declining]), SILENT, 'a ServiceAccount that declines its token');
  const claiming = workload(
    {},
    { kind: 'StatefulSet', spec: { volumeClaimTemplates: [{ metadata: { name: 'data' } }] } },
  );
  t.match(await finding(claiming, granted), { path: 'spec.volumeClaimTemplates[0]' });
  const onHost = workload({ hostNetwork: true, containers: [container({ ports: [{ containerPort: 80 }] })] });
  t.match(await finding(onHost, only({ hostNetwork: true })), { message: 'uses hostPort 80' });

  const defaulting = only({
    runAsUser: { rule: 'MustRunAsNonRoot' },
    requiredDropCapabilities: ['ALL'],
    readOnlyRootFilesystem: true,
  });
  t.same(await check(workload(), defaulting), SILENT, 'what the policy fills in');
  t.match(await finding(workload({ os: { name: 'windows' } }), defaulting), {
    action: 'deny',
    path: 'spec.template.spec.os',
  });
  t.match(await finding(workload(), only({ fsGroup: { rule: 'MustRunAs' } })), {
    message: 'its fsGroup rule has no ranges',
  });
});

t.test('a missing field only warns where a webhook could still set it', async (t) => {
  const cluster = [
    psp('tenant', {}, { 'seccomp.security.alpha.kubernetes.io/allowedProfileNames': 'runtime/default' }),
    granted[1],
  ];
  const mutated = [cluster, podWebhook('harden.example.com')];
  t.match(await finding(workload(), cluster), { action: 'deny' });
  t.match(await finding(workload(), mutated), { action: 'warn', message: 'harden.example.com' });
  t.match(await finding(workload({ hostPID: true }), mutated), { action: 'deny' });
});

t.test('grants that are not spelt out', async (t) => {
  const [role, binding] = grant('tenant', account('default'));
  const boundTo = (name: string) => ({ ...binding, roleRef: { ...binding.roleRef, name } });
  t.same(
    await check(workload(), [tenant, boundTo('cluster-admin')]),
    SILENT,
    'a role that every cluster has',
  );
  t.ok(await finding(workload(), [tenant, boundTo('missing')]));

  role.metadata.labels = { aggregate: 'true' };
  const aggregating = {
    ...role,
    metadata: { name: 'all' },
    rules: null,
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: role.metadata.labels }] },
  };
  t.same(
    await check([workload(), role], [tenant, aggregating, boundTo('all')]),
    SILENT,
    'an aggregated role',
  );
  t.ok(
    await finding([workload(), { ...binding, subjects: [] }], granted),
    'a grant that the batch takes away',
  );
});

t.test('a workload is not judged by every policy of a snapshot', async (t) => {
  let reads = 0;
  const names = Array.from({ length: 200 }, (_, index) => `app-${index}`);
  const cluster = names.map((name) => {
    const policy = psp(name);
    Object.defineProperty(policy.spec, 'hostPID', { get: () => (reads++, false) });
    return [policy, grant(name, account(name))];
  });
  const workloads = names.map((name) => workload({ serviceAccountName: name, hostPID: true }, { name }));
  const { findings } = await check(workloads, cluster);
  t.equal(findings.length, names.length);
  t.match(findings.at(-1), { message: 'the closest, "app-199"' });
  t.ok(reads < 20 * names.length, `${reads} reads`);
});
