// 47 working installs: the rules on references must leave them alone, and must notice one slip in any of them.
import fc from 'fast-check';
import t from 'tap';
import { plainCluster, readInstalls } from '../support/installs.ts';
import { versionsFor, withBatch } from '../../src/engine/environment.ts';
import { review } from '../../src/engine/review.ts';
import { writeOf } from '../../src/delivery/write.ts';
import { ObjectSet } from '../../src/facts/object-set.ts';
import { SnapshotSource } from '../../src/facts/snapshot-source.ts';
import { applyEdits } from '../../src/kube/edits.ts';
import { policyOf } from '../support/judge.ts';
import { needsShared } from '../support/shared.ts';

const RULES = ['missing-reference', 'selects-nothing', 'route-attachment', 'breaks-dependents'];
const SLIPS = 500;

/** Every finding, with why it is true. */
const TRUE_FINDINGS = {
  'argo-cd-ha stuck-rollout Deployment/argocd-redis-ha-haproxy':
    'three replicas that repel each other fill the three nodes',
  ...Object.fromEntries(
    ['activator', 'autoscaler', 'controller', 'net-istio-controller', 'net-istio-webhook', 'webhook']
      .map((name) => `Deployment/${name}`)
      .concat('Namespace/knative-serving')
      .map((object) => [
        `knative-serving sidecar-injection ${object}`,
        'it asks for Istio, which is not installed',
      ]),
  ),
  'envoy-gateway ineffective-rbac Role/eg-gateway-helm-infra-manager':
    'a Role cannot grant clustertrustbundles',
  'loki-distributed invalid-object Ingress/loki-loki-distributed-gateway': 'its pathType is left to the user',
  'tempo-distributed invalid-object Ingress/tempo-gateway': 'the same',
  'kubeflow ineffective-rbac ClusterRole/kubeflow-kserve-edit': 'a resource is spelt with three Ls',
  'kubeflow ineffective-rbac ClusterRole/kubeflow-kserve-view': 'the same',
  'knative-serving selects-nothing Service/knative-local-gateway':
    "the gateway is Istio's, which is not installed",
  'kube-prometheus selects-nothing ServiceMonitor/kube-controller-manager':
    'the stock manifests have no Service',
  'kube-prometheus selects-nothing ServiceMonitor/kube-scheduler': 'the stock manifests have no Service',
  'tempo-distributed missing-reference Ingress/tempo-gateway': 'its TLS Secret is left to the user',
  'tempo-distributed missing-reference Service/tempo-memcached': 'the exporter that has the port is off',
  'tempo-distributed selects-nothing ServiceMonitor/tempo-metrics-generator': 'that component is off',
};

/** Where a slip breaks something, written down apart from the product's own table. */
const SITES: [kinds: RegExp, path: RegExp][] = [
  [/^(Deployment|StatefulSet|DaemonSet|Job|CronJob)$/, /\.(configMap|secret)(Key)?Ref\.(name|key)$/],
  [
    /^(Deployment|StatefulSet|DaemonSet|Job|CronJob)$/,
    /\.(configMap|secret)\.(name|secretName|items\.\d+\.key)$/,
  ],
  [/^(Deployment|StatefulSet|DaemonSet|Job|CronJob)$/, /\.claimName$/],
  [/^Service$/, /^spec\.(selector\..+|ports\.\d+\.targetPort)$/],
  [/Monitor$/, /^spec\.(selector\.matchLabels\..+|(endpoints|podMetricsEndpoints)\.\d+\.port)$/],
  [/^Ingress$/, /\.service\.(name|port\.name)$|^spec\.ingressClassName$/],
  [/^(HTTPRoute|VirtualService)$/, /\.(backendRefs|parentRefs)\.\d+\.name$|\.destination\.(host|subset)$/],
  [/^HorizontalPodAutoscaler$/, /^spec\.scaleTargetRef\.name$/],
  [/RoleBinding$/, /^(roleRef|subjects\.\d+)\.name$/],
  [/^Certificate$/, /^spec\.issuerRef\.name$/],
];

function sitesIn(object: any) {
  if (/test/.test(object.metadata.annotations?.['helm.sh/hook'] ?? '')) return [];
  const mounts = JSON.stringify(object, (key, value) => (key === 'volumes' ? undefined : value));
  const sites: { path: (string | number)[]; text: string }[] = [];
  (function walk(value: any, path: (string | number)[]) {
    if (
      typeof value === 'string' &&
      SITES.some(([kind, at]) => kind.test(object.kind) && at.test(path.join('.')))
    )
      sites.push({ path, text: value });
    if (typeof value !== 'object' || value === null || value.optional === true) return;
    if (path.at(-2) === 'subjects' && value.kind !== 'ServiceAccount') return;
    if (path.at(-2) === 'volumes' && !mounts.includes(`"name":"${value.name}"`)) return;
    for (const [key, child] of Object.entries(value))
      walk(child, [...path, Array.isArray(value) ? +key : key]);
  })(object, []);
  return sites.filter(({ text }) => /[a-z]{2}/i.test(text));
}

/** Whether a workload cannot start without a ConfigMap or Secret. */
function needs(object: any, { kind, name }: { kind: string; name: string }) {
  const field = new RegExp(`\\.${kind}(KeyRef|Ref)?\\.(name|secretName)$`, 'i');
  return (
    object.spec?.replicas !== 0 &&
    sitesIn(object).some(({ path, text }) => text === name && field.test(path.join('.')))
  );
}

/** A letter is dropped, doubled, replaced or swapped with the next. */
function slipped(text: string, place: number, way: number) {
  const letters = [...text.matchAll(/[a-z](?=[a-z])/gi)];
  const { index } = letters[place % letters.length];
  const [one, next] = text.slice(index);
  const pair = [next, one + one + next, (one === 'q' ? 'z' : 'q') + next, one === next ? one : next + one][
    way % 4
  ];
  return text.slice(0, index) + pair + text.slice(index + 2);
}

t.test('working installs', needsShared(), async (t) => {
  const policy = await policyOf();
  const source = new SnapshotSource(new ObjectSet(plainCluster()));
  const alone = { policy, source, versions: versionsFor(policy, 34, 34), now: Date.parse('2027-01-01') };
  const installs = readInstalls().map(({ name, objects }) => ({
    name,
    writes: objects.map((object) => writeOf(object, 'check')),
  }));
  t.equal(installs.length, 47);

  const found: string[] = [];
  const troubles: unknown[] = [];
  const sites: any[] = [];
  for (const { name, writes } of installs) {
    const environment = withBatch(alone, writes);
    for (const write of writes) {
      const { findings, undecided } = await review(write, environment);
      const ours = findings.filter(({ rule }) => RULES.includes(rule));
      found.push(...findings.map(({ rule }) => `${name} ${rule} ${write.kind}/${write.name}`));
      troubles.push(...findings.filter(({ action }) => action === 'deny'));
      troubles.push(
        ...undecided.filter(({ rule, cause }) => RULES.includes(rule) && cause !== 'may-be-supplied'),
      );
      if (ours.length === 0)
        sites.push(...sitesIn(write.object).map((site) => ({ ...site, name, writes, write })));
    }
  }
  t.strictSame(troubles, [], 'nothing is denied or undecided');
  t.strictSame(found.sort(), Object.keys(TRUE_FINDINGS).sort(), 'only true findings');

  const outcomes = { named: 0, undecided: 0, silent: [] as string[] };
  for (const { name, writes } of installs) {
    for (const gone of writes.filter(({ kind }) => kind === 'ConfigMap' || kind === 'Secret')) {
      const users = writes.filter((write) => write.namespace === gone.namespace && needs(write.object, gone));
      if (users.length === 0) continue;
      const environment = withBatch(
        alone,
        writes.filter((write) => write !== gone),
      );
      const said = await Promise.all(users.map((write) => review(write, environment)));
      if (said.flatMap(({ findings }) => findings).some(({ message }) => message.includes(`"${gone.name}"`)))
        outcomes.named++;
      else if (said.flatMap(({ undecided }) => undecided).some(({ rule }) => rule === 'missing-reference'))
        outcomes.undecided++;
      else outcomes.silent.push(`${name} ${gone.kind}/${gone.name}`);
    }
  }
  t.comment(`of the needed ConfigMaps and Secrets that were taken out: ${JSON.stringify(outcomes)}`);
  t.strictSame(outcomes.silent, [], 'none goes without a word');
  t.ok(outcomes.named >= 3 * outcomes.undecided && outcomes.named > 100, 'at least 75% are named');

  const missed: string[] = [];
  const draws = fc.sample(fc.tuple(...[0, 1, 2].map(() => fc.noBias(fc.nat()))), {
    seed: 16,
    numRuns: SLIPS,
  });
  for (const [draw, place, way] of draws) {
    const { name, writes, write, path, text } = sites[draw % sites.length];
    const value = slipped(text, place, way);
    const changed = { ...write, object: applyEdits(write.object, [{ path, value }]) };
    const batch = writes.map((other) => (other === write ? changed : other));
    const rules = policy.rulesFor(changed).filter(({ rule }) => RULES.includes(rule.id));
    const { findings } = await review(changed, withBatch(alone, batch), rules);
    if (!findings.some(({ message, fix }) => `${message} ${fix}`.includes(value.split('.')[0])))
      missed.push(`${name} ${write.kind}/${write.name} ${path.join('.')}: ${value}`);
  }
  t.comment(`${SLIPS - missed.length} of ${SLIPS} slips, drawn from ${sites.length} fields, are named`);
  t.ok(missed.length <= SLIPS * 0.05, 'at least 95% of slips are named', { missed });
});
