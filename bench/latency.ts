// What a person waits for: a write through the API server, and a small review behind a large release.
import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from '../test/support/cluster/index.ts';
import { eventually } from '../test/support/eventually.ts';
import { releaseRecord } from '../test/support/helm-release.ts';
import { deployment, deploymentsIn } from '../test/support/faults/traffic.ts';
import { reviewOf } from '../test/support/server.ts';
import { application } from './support/application.ts';
import type { Contestant } from './support/contestants.ts';
import { chartObjects, inNamespace, NEW_IMAGE, repeated } from './support/corpus.ts';
import { interleaved, quantile, ratioRow, type Row, sized } from './support/figures.ts';
import { laneOf } from './support/lanes.ts';
import { milliseconds, send } from './support/load.ts';
import { cpuMicroseconds } from './support/process-usage.ts';

const WRITES = sized(2000);
/** Keeps creates under Toerail's limit of 100 look-ups a second, past which they wait. */
const LEAST_ROUND_MS = 25;
const PEER_NAMES: Record<string, string> = { policy: 'ValidatingAdmissionPolicy', pepr: 'Pepr' };

const ms = (value: number): string => `${value.toFixed(2)} ms`;

/** `peers` are further lanes, which are timed on creates. */
export async function latencyRows(
  cluster: Cluster,
  servers: Record<'toerail' | 'bare', Contestant>,
  peers: readonly string[],
): Promise<Row[]> {
  const fresh = application('fresh');
  const create = (lane: string, object: object = fresh) =>
    cluster.request('POST', `${deploymentsIn(laneOf(lane))}?dryRun=All`, inNamespace(object, laneOf(lane)));
  const update = (lane: string) =>
    cluster.request('PATCH', `${deploymentsIn(laneOf(lane))}/shop?dryRun=All`, ...NEW_IMAGE);
  for (const lane of [...peers, 'toerail']) {
    await eventually(`${lane} to refuse a bad Deployment`, async () => {
      const { body } = await create(lane, deployment('bad', { hostPID: true }));
      return /denied (the )?request/.test(body.message);
    });
  }

  async function measure(what: string, write: typeof update, others: readonly string[], leastRoundMs = 0) {
    const mostAdded = write === update ? 1.3 : 1.5;
    const timed = (lane: string) => () =>
      milliseconds(async () => {
        const { status, body, warnings } = await write(lane);
        if (status >= 300 || warnings.length > 0)
          throw new Error(`${lane} objects to ${what}: ${body.message ?? warnings.join()}`);
      });
    const measures = Object.fromEntries(
      ['none', 'bare', 'toerail', ...others].map((lane) => [lane, timed(lane)]),
    );
    await interleaved(sized(300), measures, leastRoundMs);
    const before = { toerail: cpuMicroseconds(servers.toerail.pid), bare: cpuMicroseconds(servers.bare.pid) };
    const samples = await interleaved(WRITES, measures, leastRoundMs);
    const cpu = (name: keyof typeof before): string =>
      `${Math.round((cpuMicroseconds(servers[name].pid) - before[name]) / WRITES)} µs`;

    function latency(percent: number): Row {
      const at = (lane: string): number => quantile(samples[lane]!, percent / 100);
      const added = (lane: string): string => ms(at(lane) - at('none'));
      const title = `Latency added to ${what} (${ms(at('none'))} without), p${percent}`;
      const row = ratioRow(title, added('toerail'), ['empty webhook', added('bare')], mostAdded);
      return {
        ...row,
        against: [row.against, ...others.map((lane) => `${PEER_NAMES[lane]} ${added(lane)}`)].join('; '),
      };
    }
    const title = `CPU per review, one at a time, of ${what}`;
    return { latency, cpu: ratioRow(title, cpu('toerail'), ['bare server', cpu('bare')], 2) };
  }

  const updates = await measure('an update of an image', update, []);
  const creates = await measure('a create that names a ConfigMap and a claim', create, peers, LEAST_ROUND_MS);
  return [
    creates.cpu,
    updates.latency(50),
    creates.latency(50),
    ...(peers.length > 0 ? [creates.latency(99)] : []),
  ];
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
    await work.finally(() => {
      clearInterval(timer);
      return Promise.allSettled(times);
    });
    return Promise.all(times);
  }

  const releaseTimes: number[] = [];
  let fullyJudged = 0;
  async function judgeRelease(): Promise<void> {
    const start = performance.now();
    const { auditAnnotations, warnings = [] } = await send(toerail, release);
    releaseTimes.push(performance.now() - start);
    if (!auditAnnotations || /unjudged|not judged|cannot be/.test(warnings.join())) {
      throw new Error(`the release was not judged: ${warnings.join()}`);
    }
    if (!warnings.join().includes('not fully judged')) fullyJudged += 1;
  }

  const samples = await interleaved(8, {
    alone: () => pause(500).then(() => smallReviewsDuring(pause(1500))),
    // The last release has spent the server's burst of look-ups, which takes this long to come back.
    beside: () => pause(5000).then(() => smallReviewsDuring(judgeRelease())),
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
    {
      measure: 'Times that such a release was fully judged',
      toerail: `${fullyJudged} of ${releaseTimes.length}`,
      against: '',
      result: '',
      target: '',
    },
  ];
}
