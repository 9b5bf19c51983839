import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { copyOfCheckout } from '../support/checkout.ts';
import { run } from '../support/cli.ts';
import { must, needsTools } from '../support/cluster/index.ts';

t.test('"make generate" would change nothing', needsTools('helm-3'), async (t) => {
  const cwd = copyOfCheckout(t, 'node_modules', '.tools');
  await must(run('sh', ['-ec', 'git init -q; git add -A'], { cwd }));
  for (const script of readdirSync(join(cwd, 'scripts/generate')))
    await must(run(process.execPath, ['--import=tsx', `scripts/generate/${script}`], { cwd }));
  const { stdout } = await must(
    run('git', ['ls-files', '--modified', '--others', '--exclude-standard'], { cwd }),
  );
  t.equal(stdout, '');
});
