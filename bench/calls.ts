// The cheapest review is the one never sent: how many the chart's webhook rules let through.
import { setTimeout as pause } from 'node:timers/promises';
import { installToerail, must, startCluster } from '../test/support/cluster/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { chartObjects } from './support/corpus.ts';
import { progress, type Row } from './support/figures.ts';

const IDLE_MS = 30_000;

async function callsOn(version: '1.24' | '1.34'): Promise<Row[]> {
  progress(`calls on ${version}`);
  const cluster = await startCluster({ version });
  try {
    const toerail = await installToerail(cluster);
    const calls = (): Promise<number> => toerail.metric('toerail_reviews_total');
    const before = await calls();
    await pause(IDLE_MS);
    const idle = (await calls()) - before;

    const objects = chartObjects(['2026'])
      .filter(
        ({ metadata }) => metadata.labels?.['app.kubernetes.io/name'] === 'prometheus-blackbox-exporter',
      )
      .map((object) => ({ ...object, metadata: { ...object.metadata, namespace: undefined } }));
    cluster.workspace.write('chart/Chart.yaml', 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
    cluster.workspace.write(
      'chart/objects.yaml',
      objects.map((object) => JSON.stringify(object)).join('\n---\n'),
    );
    cluster.workspace.write('chart/templates/all.yaml', '{{ .Files.Get "objects.yaml" }}');
    await must(cluster.helm(3, ['install', 'app', `${cluster.workspace.folder}/chart`]));
    await eventually('its pod', async () => (await cluster.get('pods')).items.length > 0);
    const install = (await calls()) - before - idle;

    const untargeted = { against: '', result: '', target: '' };
    return [
      { measure: `Calls from an idle ${version} cluster in 30 s`, toerail: String(idle), ...untargeted },
      {
        measure: `Calls from \`helm install\` of ${objects.length} objects on ${version}, with their ReplicaSet and Pod`,
        toerail: String(install),
        ...untargeted,
      },
    ];
  } finally {
    await cluster.stop();
  }
}

export async function callRows(): Promise<Row[]> {
  return [...(await callsOn('1.34')), ...(await callsOn('1.24'))];
}
