// How long a runaway custom rule delays a review: `npx tsx bench/runaway.ts`. Fails past 50 ms.
// Each expression gets a new process, so that its first review runs on code that is not yet optimised.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { review } from '../src/engine/review.ts';
import { versionsFor } from '../src/engine/setting.ts';
import { subjectOf } from '../src/engine/subject.ts';
import { OFFLINE } from '../src/facts/source.ts';
import { besideBystander, HEAVY_OBJECT, RUNAWAYS } from '../test/cel/runaways.ts';
import { policyOf } from '../test/support/judge.ts';

const THIS_FILE = fileURLToPath(import.meta.url);
const LIMIT_MS = 50;
const REVIEWS = 11;

export interface RunawayFigures {
  /** The time of a whole review, in milliseconds, for each expression. */
  rows: { name: string; first: number; median: number; worst: number }[];
  worstMs: number;
  limitMs: number;
}

function waitedMilliseconds(): number {
  if (process.platform !== 'linux') return 0;
  return Number(readFileSync('/proc/self/schedstat', 'utf8').split(' ')[1]) / 1e6;
}

/** The clock, less the time that Linux kept this thread waiting for a core. */
function ownMilliseconds(): number {
  for (;;) {
    const waited = waitedMilliseconds();
    const now = performance.now();
    // A wait between the two readings would count on one side only.
    if (waitedMilliseconds() === waited) return now - waited;
  }
}

async function timeReviews(expression: string): Promise<number[]> {
  const policy = await policyOf(besideBystander(expression));
  const setting = { policy, source: OFFLINE, versions: versionsFor(policy), now: 0 };
  const times: number[] = [];
  while (times.length < REVIEWS) {
    const subject = subjectOf(structuredClone(HEAVY_OBJECT), 'admission');
    const start = ownMilliseconds();
    const { findings, undecided } = await review(subject, setting);
    times.push(Number((ownMilliseconds() - start).toFixed(1)));
    if (!undecided.some(({ reason }) => reason.includes('budget'))) throw new Error('it did not run away');
    if (findings[0]?.action !== 'deny') throw new Error("it changed another rule's verdict");
  }
  return times;
}

/** Throws if an expression ends within its budget, or changes the verdict of the rule that follows it. */
export async function measureRunaways(): Promise<RunawayFigures> {
  const rows: RunawayFigures['rows'] = [];
  for (const name of Object.keys(RUNAWAYS)) {
    const { stdout } = await promisify(execFile)(process.execPath, ['--import=tsx', THIS_FILE, name]);
    const times = JSON.parse(stdout) as number[];
    const median = times.toSorted((a, b) => a - b)[REVIEWS >> 1];
    rows.push({ name, first: times[0] ?? NaN, median: median ?? NaN, worst: Math.max(...times) });
  }
  return { rows, worstMs: Math.max(...rows.map(({ worst }) => worst)), limitMs: LIMIT_MS };
}

if (process.argv[1] === THIS_FILE) {
  const only = RUNAWAYS[process.argv[2] ?? ''];
  if (only) {
    console.log(JSON.stringify(await timeReviews(only)));
  } else {
    const { rows, worstMs } = await measureRunaways();
    console.table(rows);
    console.log(`worst: ${worstMs} ms; limit: ${LIMIT_MS} ms`);
    process.exitCode = worstMs > LIMIT_MS ? 1 : 0;
  }
}
