// Continuous good and bad writes to a 1.24 cluster, each with the verdict that it must get.
import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from '../cluster/index.ts';
import { eventually } from '../eventually.ts';
import { workload } from '../pods/manifests.ts';

export const BASELINE = { 'pod-security.kubernetes.io/enforce': 'baseline' };

/** One of the bad writes is bad only under this, so a lost policy shows as a wrong verdict. */
export const POLICY = 'targetVersion: "1.26"\n';

export const deployment = (name: string, pod: object = {}) => ({
  ...workload(pod, { name }),
  metadata: { name },
});

export const deploymentsIn = (namespace: string) => `/apis/apps/v1/namespaces/${namespace}/deployments`;

const autoscaler = {
  metadata: { name: 'web' },
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
};
const budget = {
  metadata: { name: 'web' },
  spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
};

const WRITES = [
  {
    name: 'an ordinary update',
    send: ({ request }: Cluster, round: number) =>
      request('PATCH', `${deploymentsIn('shop')}/web`, { spec: { minReadySeconds: round % 2 } }),
  },
  {
    name: 'a current version',
    send: ({ request }: Cluster) =>
      request('POST', '/apis/policy/v1/namespaces/shop/poddisruptionbudgets?dryRun=All', budget),
  },
  {
    name: 'a version that the policy dooms',
    deniedBy: 'removed-api',
    send: ({ request }: Cluster) =>
      request(
        'POST',
        '/apis/autoscaling/v2beta2/namespaces/shop/horizontalpodautoscalers?dryRun=All',
        autoscaler,
      ),
  },
  {
    name: "a workload that its namespace's level refuses",
    deniedBy: 'pod-security',
    send: ({ request }: Cluster) =>
      request('POST', `${deploymentsIn('shop')}?dryRun=All`, deployment('agent', { hostPID: true })),
  },
];

type Write = (typeof WRITES)[number];

export interface Tally {
  right: number;
  falseDenials: string[];
  /** Bad writes that got in. */
  missed: string[];
  /** The API server, or its call to the webhook, failed. */
  failed: string[];
}

const newTally = (): Tally => ({ right: 0, falseDenials: [], missed: [], failed: [] });

async function attempt(cluster: Cluster, write: Write, round: number, tally: () => Tally) {
  const { status, body } = await write.send(cluster, round).catch((error) => ({ status: 0, body: error }));
  const message = String(body?.message);
  const isDenied = status === 422 && message.includes('[toerail/');
  const isAdmitted = status >= 200 && status < 300;
  const isRight = write.deniedBy ? isDenied && message.includes(`[toerail/${write.deniedBy}]`) : isAdmitted;
  if (isRight) tally().right++;
  else
    tally()[isDenied ? 'falseDenials' : isAdmitted ? 'missed' : 'failed'].push(`${write.name}: ${message}`);
  return isRight;
}

export async function startTraffic(cluster: Cluster) {
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: 'shop', labels: BASELINE } });
  await cluster.request('POST', deploymentsIn('shop'), deployment('web'));

  let tally = newTally();
  let isRunning = true;
  const streaks = WRITES.map(() => 0);
  const writers = WRITES.map(async (write, index) => {
    for (let round = 1; isRunning; round++) {
      streaks[index] = (await attempt(cluster, write, round, () => tally)) ? streaks[index]! + 1 : 0;
      // Paces the load, so that two cores are enough for it and the faults.
      await pause(25);
    }
  });

  /** Waits until every kind of write has had the right verdict several times in a row, from now. */
  async function untilRight() {
    streaks.fill(0);
    await eventually('right verdicts', () => streaks.every((streak) => streak >= 5)).catch(() => {
      const { falseDenials, missed, failed } = tally;
      throw new Error(
        `verdicts stay wrong: ${[falseDenials.at(-1), missed.at(-1), failed.at(-1)].join('\n')}`,
      );
    });
  }

  async function stop() {
    isRunning = false;
    await Promise.all(writers);
  }

  cluster.onStop(stop);
  await untilRight();
  return {
    untilRight,
    /** What became of the writes while `fault` ran, and for a few more after it. */
    async through(fault: () => Promise<unknown>) {
      tally = newTally();
      await fault();
      await untilRight();
      return structuredClone(tally);
    },
    stop,
  };
}
