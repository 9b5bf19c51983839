// The most memory that callers can make a replica use, with the largest requests that it accepts or refuses.
import { releaseRecord } from '../test/support/helm-release.ts';
import { reviewOf } from '../test/support/server.ts';
import type { Contestant } from './support/contestants.ts';
import { chartObjects, repeated } from './support/corpus.ts';
import type { Row } from './support/figures.ts';
import { send } from './support/load.ts';
import { numbered } from './support/populate.ts';
import { memoryMiB } from './support/process-usage.ts';

const CALLERS = 8;
const REQUESTS_EACH = 5;

function heavyReviews(): Buffer[] {
  const configMap = (data: unknown): object => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a' },
    data,
  });
  const full = configMap({ page: '<'.repeat(1_000_000) });
  return [
    JSON.stringify(reviewOf(full, { operation: 'UPDATE', oldObject: full })).replaceAll('<', '\\u003c'),
    JSON.stringify(reviewOf(configMap({ page: `€${'x'.repeat(31_000_000)}` }))),
    JSON.stringify(reviewOf(configMap(numbered(300_000, (index) => ({ [`k${index}`]: {} }))))),
    JSON.stringify(reviewOf(releaseRecord(repeated(chartObjects(['2026']), 9000)))),
    JSON.stringify(reviewOf(releaseRecord(numbered(30, () => full)))),
  ].map((text) => Buffer.from(text));
}

export async function overloadRows(toerail: Contestant, limitMiB: number): Promise<Row[]> {
  const reviews = heavyReviews();
  for (const review of reviews) {
    if (!(await send(toerail, review))) throw new Error('a legal review was refused, though it came alone');
  }
  const caller = async (first: number): Promise<void> => {
    for (let turn = first; turn < first + REQUESTS_EACH; turn++) {
      // Together some are refused, which may close the connection before the body is sent.
      await send(toerail, reviews[turn % reviews.length]!).catch(() => {});
    }
  };
  await Promise.all(numbered(CALLERS, caller));

  const peak = memoryMiB(toerail.pid, 'VmHWM');
  return [
    {
      measure: `Memory, peak under ${CALLERS} callers with reviews and releases at the limits`,
      toerail: `${peak} MiB`,
      against: "the chart's limit",
      result: `${peak} MiB`,
      target: `≤ ${limitMiB} MiB`,
      isMet: peak <= limitMiB,
    },
  ];
}
