// How long judging a 1 MB Helm release keeps the server from answering anything else.
import { versionsFor } from '../src/engine/setting.ts';
import { subjectOf } from '../src/engine/subject.ts';
import { ObjectSet } from '../src/facts/object-set.ts';
import { SnapshotSource } from '../src/facts/snapshot-source.ts';
import { toYaml } from '../src/manifests/kubectl-yaml.ts';
import { mergePolicies } from '../src/policy/merge.ts';
import { reviewRelease } from '../src/release/index.ts';
import { releaseRecord } from '../test/support/helm-release.ts';

const BYTES = 1_000_000;
const ROUNDS = 9;

function filling(make: (index: number) => object): object[] {
  return Array.from({ length: Math.ceil(BYTES / toYaml(make(0)).length) }, (_, index) => make(index));
}

const workloads = filling((index) => {
  const labels = { app: `web-${index}`, 'app.kubernetes.io/part-of': 'shop' };
  const container = {
    name: 'web',
    image: `registry.example.com/web:${index}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  const spec = { replicas: 2, selector: { matchLabels: labels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: labels.app, labels }, spec };
});
const rules = filling((index) => ({ alert: `Down${index}`, expr: 'up == 0', labels: { severity: 'page' } }));
const metadata = { name: 'large' };

const RELEASES: Record<string, object[]> = {
  [`${workloads.length} Deployments`]: workloads,
  'one List of them': [{ apiVersion: 'v1', kind: 'List', items: workloads }],
  'one PrometheusRule': [
    {
      apiVersion: 'monitoring.coreos.com/v1',
      kind: 'PrometheusRule',
      metadata,
      spec: { groups: [{ rules }] },
    },
  ],
  'one ConfigMap': [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'rules.yaml': toYaml(rules) } }],
};

function clocks(): { wall: number; cpu: number } {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 };
}

/** The wall clock also counts other processes, and the CPU clock other threads, so each span takes the lesser. */
async function measure(work: () => Promise<unknown>): Promise<{ longest: number; total: number }> {
  const spans: number[] = [];
  let last = clocks();
  let next: NodeJS.Immediate;
  const tick = (): void => {
    const now = clocks();
    spans.push(Math.min(now.wall - last.wall, now.cpu - last.cpu));
    last = now;
    next = setImmediate(tick);
  };
  next = setImmediate(tick);
  await work();
  clearImmediate(next);
  tick();
  clearImmediate(next);
  return { longest: spans.reduce((a, b) => Math.max(a, b)), total: spans.reduce((a, b) => a + b) };
}

const policy = mergePolicies([]);
const source = new SnapshotSource(
  new ObjectSet([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default' } }]),
);
const setting = { policy, source, versions: versionsFor(policy, 34), now: Date.now() };
const median = (values: number[]): number => Math.round(values.toSorted((a, b) => a - b)[ROUNDS >> 1] ?? 0);

const table: Record<string, object> = {};
for (const [name, objects] of Object.entries(RELEASES)) {
  const record = subjectOf(releaseRecord(objects), 'admission');
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push(await measure(() => reviewRelease(record, setting)));
  const holds = rounds.map(({ longest }) => longest);
  table[name] = {
    'longest hold, median (ms)': median(holds),
    'worst (ms)': Math.round(Math.max(...holds)),
    'in all (ms)': median(rounds.map(({ total }) => total)),
  };
}
console.table(table);
