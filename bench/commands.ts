// `check` and `scan` as whole processes, start-up included.
import { join } from 'node:path';
import yaml from 'js-yaml';
import { BUNDLE, run } from '../test/support/cli.ts';
import { startCluster, toolPath } from '../test/support/cluster/index.ts';
import { Workspace } from '../test/support/cluster/workspace.ts';
import { BASELINE } from '../test/support/faults/traffic.ts';
import { ROOT } from '../test/support/shared.ts';
import { chartObjects, repeated } from './support/corpus.ts';
import { atMost, interleaved, median, progress, type Row } from './support/figures.ts';
import { milliseconds } from './support/load.ts';
import { coreObject, createAll, numbered } from './support/populate.ts';

const PRINT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

/** A run counts only if it prints what shows that it did the work. */
const timed = (program: string, args: string[], proof: RegExp) => () =>
  milliseconds(async () => {
    const { output } = await run(program, args);
    if (!proof.test(output)) throw new Error(`${program} did not print ${proof}:\n${output.slice(-2000)}`);
  });

export async function checkRows(): Promise<Row[]> {
  const workspace = new Workspace();
  const objects = chartObjects();
  /** A file for each namespace, as a repository of rendered manifests has. */
  function folderOf(count: number): string {
    const all = repeated(objects, count).map(
      (object) => `---\n${yaml.dump(object, { lineWidth: -1, noRefs: true })}`,
    );
    for (let start = 0; start < count; start += objects.length) {
      workspace.write(`${count}/${start}.yaml`, all.slice(start, start + objects.length).join(''));
    }
    return join(workspace.folder, String(count));
  }
  const check = (path: string) => timed(process.execPath, [BUNDLE, 'check', path], /removed-api/);

  try {
    progress('check against conftest');
    const folder = folderOf(10_000);
    const policy = join(ROOT, 'bench', 'peers', 'conftest.rego');
    const bulk = await interleaved(5, {
      toerail: check(folder),
      tenfold: check(folderOf(100_000)),
      conftest: timed(toolPath('conftest'), ['test', '--policy', policy, folder], /v1beta1 is removed/),
    });
    const doomed = objects.find(({ apiVersion }) => apiVersion === 'policy/v1beta1');
    const small = [doomed, objects.find(({ kind }) => kind === 'Deployment')].map((object) =>
      yaml.dump(object),
    );
    const start = await interleaved(41, {
      toerail: check(workspace.write('small.yaml', small.join('---\n'))),
      node: timed(process.execPath, ['-e', '0'], /^$/),
    });

    const [toerail, tenfold, conftest] = [median(bulk.toerail), median(bulk.tenfold), median(bulk.conftest)];
    const [one, node] = [median(start.toerail), median(start.node)];
    return [
      {
        measure: '`check` on 10,000 objects',
        toerail: seconds(toerail),
        against: `conftest ${seconds(conftest)}`,
        ...atMost(toerail / conftest, 0.5),
      },
      {
        measure: '`check` on 100,000 objects',
        toerail: seconds(tenfold),
        against: `on 10,000 ${seconds(toerail)}`,
        ...atMost(tenfold / toerail, 11),
      },
      {
        measure: '`check` on one small file',
        toerail: `${Math.round(one)} ms`,
        against: `\`node -e 0\` ${Math.round(node)} ms`,
        ...atMost(one / node, 3),
      },
    ];
  } finally {
    await workspace.dispose();
  }
}

/** The two clusters have the same facts and no findings, and differ only in their number of workloads. */
export async function scanRows(): Promise<Row[]> {
  const workload = chartObjects(['2026']).find(({ kind }) => kind === 'Deployment');
  const { serviceAccountName = 'default' } = workload.spec.template.spec;
  const clusters = [
    await startCluster({ controllers: false }),
    await startCluster({ controllers: false }),
  ] as const;

  async function scanOf(cluster: (typeof clusters)[number], count: number) {
    await createAll(
      cluster,
      numbered(100, (index) => coreObject('Namespace', { name: `team-${index}`, labels: BASELINE })),
    );
    await createAll(
      cluster,
      numbered(100, (index) =>
        coreObject('ServiceAccount', { name: serviceAccountName, namespace: `team-${index}` }),
      ),
    );
    await createAll(
      cluster,
      numbered(count, (index) => ({
        ...workload,
        metadata: { name: `app-${index}`, namespace: `team-${index % 100}` },
      })),
    );
    const args = [
      '--import',
      PRINT_PEAK,
      BUNDLE,
      'scan',
      '--kubeconfig',
      cluster.kubeconfig,
      '--output',
      'json',
    ];
    return async () => {
      const start = performance.now();
      const { stdout, stderr } = await run(process.execPath, args);
      const ms = performance.now() - start;
      if (!(JSON.parse(stdout).summary.objects >= count))
        throw new Error(`scan did not read everything: ${stderr}`);
      return { ms, mib: Number(/peak (\d+)/.exec(stderr)![1]) / 1024 };
    };
  }

  try {
    progress('scan');
    const samples = await interleaved(3, {
      few: await scanOf(clusters[0], 3000),
      many: await scanOf(clusters[1], 30_000),
    });
    const of = (name: 'few' | 'many', figure: 'ms' | 'mib'): number =>
      median(samples[name].map((sample) => sample[figure]));
    return [
      {
        measure: '`scan` of 30,000 Deployments',
        toerail: seconds(of('many', 'ms')),
        against: `of 3,000 ${seconds(of('few', 'ms'))}`,
        ...atMost(of('many', 'ms') / of('few', 'ms'), 11),
      },
      {
        measure: '`scan` of 30,000 Deployments: memory, peak',
        toerail: `${Math.round(of('many', 'mib'))} MiB`,
        against: `of 3,000 ${Math.round(of('few', 'mib'))} MiB`,
        ...atMost(of('many', 'mib') / of('few', 'mib'), 1.5),
      },
    ];
  } finally {
    await Promise.all(clusters.map((cluster) => cluster.stop()));
  }
}
