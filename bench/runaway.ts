// How long a runaway custom rule delays a review: `npx tsx bench/runaway.ts`. Fails past 50 ms.
// Each expression gets a new process, so that its first review runs on code that is not yet optimised.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { review } from '../src/engine/review.ts';
import { versionsFor } from '../src/engine/setting.ts';
import { subjectOf } from '../src/engine/subject.ts';
import { OFFLINE } from '../src/facts/source.ts';
import { HEAVY_OBJECT, RUNAWAYS } from '../test/cel/runaways.ts';
import { policyOf } from '../test/support/judge.ts';

const LIMIT_MS = 50;
const REVIEWS = 11;

/** The clock, less the time that Linux kept this thread waiting for a core. */
function ownMilliseconds(): number {
  const waited =
    process.platform === 'linux' ? readFileSync('/proc/self/schedstat', 'utf8').split(' ')[1] : 0;
  return performance.now() - Number(waited) / 1e6;
}

async function measure(expression: string): Promise<number[]> {
  const match = { kinds: 'Widget.example.com' };
  const policy = await policyOf({ customRules: { runaway: { match, expression, message: 'm', fix: 'f' } } });
  const setting = { policy, source: OFFLINE, versions: versionsFor(policy), now: 0 };
  const times: number[] = [];
  while (times.length < REVIEWS) {
    const subject = subjectOf(structuredClone(HEAVY_OBJECT), 'admission');
    const start = ownMilliseconds();
    const { undecided } = await review(subject, setting);
    times.push(ownMilliseconds() - start);
    if (!undecided.some(({ reason }) => reason.includes('budget'))) throw new Error('it did not run away');
  }
  return times;
}

const only = RUNAWAYS[process.argv[2] ?? ''];
if (only) {
  console.log(JSON.stringify(await measure(only)));
} else {
  const rows = Object.keys(RUNAWAYS).map((name) => {
    const output = execFileSync(process.execPath, [
      ...process.execArgv,
      fileURLToPath(import.meta.url),
      name,
    ]);
    const times = (JSON.parse(String(output)) as number[]).map((time) => Number(time.toFixed(1)));
    return {
      name,
      first: times[0],
      median: times.toSorted((a, b) => a - b)[REVIEWS >> 1],
      worst: Math.max(...times),
    };
  });
  console.table(rows);
  const worst = Math.max(...rows.map((row) => row.worst));
  console.log(`worst: ${worst} ms; limit: ${LIMIT_MS} ms`);
  process.exitCode = worst > LIMIT_MS ? 1 : 0;
}
