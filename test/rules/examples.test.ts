import t from 'tap';
import { RULES } from '../../src/rules/index.ts';
import { judge, SILENT } from '../support/judge.ts';

for (const { id, examples, options, targets } of RULES) {
  t.test(id, async (t) => {
    for (const [name, option] of Object.entries(options?.shape ?? {})) {
      t.ok(option.description, `the option ${name} is described`);
    }
    // A rule with no targets judges a stream of requests, which no manifest can show.
    if (!examples) return t.same(targets, [], 'has examples if it has targets');
    const { failing, passing, ...rest } = examples;
    const scene = { cluster: '', ...rest, rule: id, policy: { rules: { [id]: 'warn' } } };
    t.not((await judge(failing, scene)).findings.length, 0, 'the failing example fails');
    t.same(await judge(passing, scene), SILENT, 'the passing example passes');
  });
}
