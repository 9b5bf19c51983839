// What a person waits for: a create through the API server, and a small review behind a large release.
import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from '../test/support/cluster/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { releaseRecord } from '../test/support/helm-release.ts';
import { deployment, deploymentsIn } from '../test/support/faults/traffic.ts';
import { reviewOf } from '../test/support/server.ts';
import type { Contestant } from './support/contestants.ts';
import { chartObjects, inNamespace, repeated } from './support/corpus.ts';
import { atMost, interleaved, quantile, type Row } from './support/figures.ts';
import { laneOf } from './support/lanes.ts';
import { milliseconds, send } from './support/load.ts';

export const LANES = ['none', 'bare', 'policy', 'pepr', 'toerail'] as const;
const CREATES = 4000;

const ms = (value: number): string => `${value.toFixed(2)} ms`;

export async function createRows(cluster: Cluster): Promise<Row[]> {
  const create = (lane: string, object: object) =>
    cluster.request('POST', `${deploymentsIn(laneOf(lane))}?dryRun=All`, inNamespace(object, laneOf(lane)));
  for (const lane of ['policy', 'pepr', 'toerail']) {
    await eventually(`${lane} to refuse a bad Deployment`, async () => {
      const { body } = await create(lane, deployment('bad', { hostPID: true }));
      return /denied (the )?request/.test(body.message);
    });
  }

  const real = chartObjects(['2026']).find(({ kind }) => kind === 'Deployment');
  const timed = (lane: string) => () =>
    milliseconds(async () => {
      const { status, body } = await create(lane, real);
      if (status !== 201) throw new Error(`${lane} refused a clean Deployment: ${body.message}`);
    });
  const measures = Object.fromEntries(LANES.map((lane) => [lane, timed(lane)]));
  await interleaved(300, measures);
  const samples = await interleaved(CREATES, measures);

  return [50, 99].map((percent) => {
    const at = (lane: string): number => quantile(samples[lane]!, percent / 100);
    const added = (lane: string): number => at(lane) - at('none');
    return {
      measure: `Latency added to a create of ${ms(at('none'))}, p${percent}`,
      toerail: ms(added('toerail')),
      against: `empty webhook ${ms(added('bare'))} (ValidatingAdmissionPolicy ${ms(added('policy'))}, Pepr ${ms(added('pepr'))})`,
      ...atMost(added('toerail') / added('bare'), 1.25),
    };
  });
}

/** As near to a Secret's limit of 1 MiB as real objects come. */
function largeRelease(): Buffer {
  const objects = chartObjects(['2026']);
  const sizeOf = (count: number): number =>
    releaseRecord(repeated(objects, count)).data.release.length * 0.75;
  const count = Math.floor((2000 * 1_000_000) / sizeOf(2000));
  return Buffer.from(JSON.stringify(reviewOf(releaseRecord(repeated(objects, count)))));
}

export async function releaseRows(toerail: Contestant, reviews: readonly Buffer[]): Promise<Row[]> {
  const release = largeRelease();

  /** Sends on a schedule and not in turn, so that a stall delays every review that meets it. */
  async function smallReviewsDuring(work: Promise<unknown>): Promise<number[]> {
    const times: Promise<number>[] = [];
    const timer = setInterval(() => {
      times.push(milliseconds(() => send(toerail, reviews[times.length % reviews.length]!)));
    }, 5);
    await work.finally(() => clearInterval(timer));
    return Promise.all(times);
  }

  const releaseTimes: number[] = [];
  async function judgeRelease(): Promise<void> {
    const start = performance.now();
    const { auditAnnotations, warnings = [] } = await send(toerail, release);
    releaseTimes.push(performance.now() - start);
    if (!auditAnnotations || /unjudged|not judged|cannot be/.test(warnings.join())) {
      throw new Error(`the release was not judged: ${warnings.join()}`);
    }
  }

  const samples = await interleaved(8, {
    alone: () => smallReviewsDuring(pause(1500)),
    beside: () => smallReviewsDuring(judgeRelease()),
  });
  const [alone, beside] = [quantile(samples.alone.flat(), 0.99), quantile(samples.beside.flat(), 0.99)];
  return [
    {
      measure: `p99 of small reviews while a 1 MB release is judged, in ${Math.round(quantile(releaseTimes, 0.5))} ms`,
      toerail: ms(beside),
      against: `without it ${ms(alone)}`,
      result: `+${Math.round(beside - alone)} ms`,
      target: '< +50 ms',
      isMet: beside - alone < 50,
    },
  ];
}
