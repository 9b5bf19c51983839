// Prints the table in docs/performance.md. Arguments name the parts to run; the default is all. Linux only.
import { existsSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { sharedPath } from '../test/support/shared.ts';
import { callRows } from './calls.ts';
import { checkRows, scanRows } from './commands.ts';
import { policyRows } from './policy-delay.ts';
import { runawayRows } from './runaway.ts';
import type { Row } from './support/figures.ts';
import { webhookRows } from './webhook.ts';

const PARTS: Record<string, () => Promise<Row[]>> = {
  webhook: webhookRows,
  check: checkRows,
  scan: scanRows,
  calls: callRows,
  policy: policyRows,
  runaway: runawayRows,
};

function fail(message: string): never {
  console.error(`bench: ${message}`);
  process.exit(2);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const parts = names.map(
  (name) => PARTS[name] ?? fail(`no part is named "${name}"; there are ${Object.keys(PARTS).join(', ')}`),
);
if (!existsSync(sharedPath('data'))) fail('it needs the rendered charts in ../shared/data');

// Reading these certificates doubles the start-up of every Node process, which would flatter a ratio.
delete process.env.NODE_EXTRA_CA_CERTS;

const rows: Row[] = [];
for (const part of parts) rows.push(...(await part()));

console.log(
  `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}\n`,
);
console.log('| Measure | Toerail | Against | Result | Target |\n|---|---|---|---|---|');
for (const { measure, toerail, against, result, target, isMet } of rows) {
  console.log(
    `| ${[measure, toerail, against, isMet === false ? `**${result}, missed**` : result, target].join(' | ')} |`,
  );
}
