// What a review costs the webhook: CPU, memory and calls to the API server.
import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from '../test/support/cluster/index.ts';
import { eventually } from '../test/support/eventually.ts';
import type { Contestant } from './support/contestants.ts';
import { atMost, interleaved, median, type Row } from './support/figures.ts';
import { cpuPerReview, milliseconds } from './support/load.ts';
import { memoryMiB } from './support/process-usage.ts';

const ROUNDS = 9;
const REVIEWS_A_ROUND = 5000;

type Field = Record<'toerail' | 'large' | 'bare' | 'pepr', Contestant>;

function each<T>(field: Field, measure: (contestant: Contestant) => T): Record<keyof Field, T> {
  const entries = Object.entries(field).map(([name, contestant]) => [name, measure(contestant)]);
  return Object.fromEntries(entries);
}

export async function costRows(field: Field, reviews: readonly Buffer[], limitMiB: number): Promise<Row[]> {
  const idle = each(field, ({ pid }) => memoryMiB(pid, 'VmRSS'));
  const measures = each(field, (contestant) => () => cpuPerReview(contestant, reviews, REVIEWS_A_ROUND));
  await interleaved(2, measures);
  const samples = await interleaved(ROUNDS, measures);
  const peak = each(field, ({ pid }) => memoryMiB(pid, 'VmHWM'));

  const cpu = (name: keyof Field): string => `${Math.round(median(samples[name]))} µs`;
  const ratio = (name: keyof Field, other: keyof Field): number =>
    median(samples[name].map((sample, round) => sample / samples[other][round]!));
  const memory = (used: number, limit: number) => ({
    toerail: `${used} MiB`,
    result: `${used} MiB`,
    target: `≤ ${limit} MiB`,
    isMet: used <= limit,
  });
  return [
    {
      measure: 'CPU per review',
      toerail: cpu('toerail'),
      against: `bare server ${cpu('bare')}`,
      ...atMost(ratio('toerail', 'bare'), 1.5),
    },
    {
      measure: 'CPU per review',
      toerail: cpu('toerail'),
      against: `Pepr ${cpu('pepr')}`,
      ...atMost(ratio('toerail', 'pepr'), 0.25),
    },
    { measure: 'Memory, idle', against: `Pepr ${idle.pepr} MiB`, ...memory(idle.toerail, 110) },
    { measure: 'Memory, peak under load', against: `Pepr ${peak.pepr} MiB`, ...memory(peak.toerail, 150) },
    { measure: 'Large cluster: memory, peak', against: "the chart's limit", ...memory(peak.large, limitMiB) },
    {
      measure: 'Large cluster: CPU per review',
      toerail: cpu('large'),
      against: `small cluster ${cpu('toerail')}`,
      ...atMost(ratio('large', 'toerail'), 1.2),
    },
  ];
}

/** Records what Toerail asks of the API server, apart from renewing its watches. */
export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', verbs: ['watch'] },
    { level: 'Metadata', users: ['system:serviceaccount:toerail:toerail'] },
    { level: 'Metadata', nonResourceURLs: ['/bench-marker'] },
  ],
};

/** Timers make a few calls whether reviews come or not, so an idle spell of the same length is taken off. */
export async function requestRows(
  cluster: Cluster,
  auditLog: string,
  toerail: Contestant,
  reviews: readonly Buffer[],
): Promise<Row[]> {
  async function callsSoFar(): Promise<number> {
    const id = (await cluster.request('GET', '/bench-marker')).headers['audit-id'] as string;
    await eventually('the audit log', () => readFileSync(auditLog, 'utf8').includes(id));
    return readFileSync(auditLog, 'utf8')
      .split('\n')
      .filter((line) => line.includes('"userAgent":"toerail"')).length;
  }

  const start = await callsSoFar();
  let count = 0;
  let busyMs = 0;
  for (; busyMs < 30_000; count += REVIEWS_A_ROUND) {
    busyMs += await milliseconds(() => cpuPerReview(toerail, reviews, REVIEWS_A_ROUND));
  }
  const busy = (await callsSoFar()) - start;
  await pause(busyMs);
  const idle = (await callsSoFar()) - start - busy;
  const perReview = (Math.max(busy - idle, 0) / count).toFixed(3);
  return [
    {
      measure: 'API requests per clean review',
      toerail: `${busy} in 30 s of ${count.toLocaleString('en')} reviews`,
      against: `${idle} in 30 idle seconds`,
      result: perReview,
      target: '0',
      isMet: Number(perReview) === 0,
    },
  ];
}
