import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import type { Contestant } from './contestants.ts';
import { cpuMicroseconds } from './process-usage.ts';

const IN_FLIGHT = 16;

/** Sends a review straight to a webhook, and gives its `response`. */
export function send({ host, port, path, agent }: Contestant, review: Buffer): Promise<any> {
  return new Promise((resolve, reject) => {
    const options = { host, port, agent, method: 'POST', headers: { 'content-type': 'application/json' } };
    request({ ...options, path: `${path}?timeout=10s` }, (answer) => {
      json(answer).then((body: any) => resolve(body.response), reject);
    })
      .on('error', reject)
      .end(review);
  });
}

/** Keeps the webhook saturated with `count` reviews, all of which it must allow. */
export async function cpuPerReview(
  contestant: Contestant,
  reviews: readonly Buffer[],
  count: number,
): Promise<number> {
  const before = cpuMicroseconds(contestant.pid);
  let sent = 0;
  const sender = async (): Promise<void> => {
    while (sent < count) {
      const response = await send(contestant, reviews[sent++ % reviews.length]!);
      if (!response?.allowed) throw new Error(`${contestant.name} did not allow a clean review`);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, sender));
  return (cpuMicroseconds(contestant.pid) - before) / count;
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
