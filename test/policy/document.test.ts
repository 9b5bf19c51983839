import t from 'tap';
import { policyOf } from '../support/judge.ts';

t.test('versions are read as people type them', async (t) => {
  for (const [typed, minor] of [
    ['1.30', 30],
    ['"1.25"', 25],
    ['v1.29.4-eks-1a2b', 29],
    ['1.27+', 27],
  ]) {
    t.equal((await policyOf(`targetVersion: ${typed}`)).targetVersion, minor);
  }
});

t.test('an unknown key is refused with its line and the nearest name', async (t) => {
  await t.rejects(policyOf('version: 1\n\n# next\ntargetVerison: 1.30\n'), {
    message: 'test: line 4: targetVerison: unknown key; did you mean "targetVersion"?',
  });
  await t.rejects(
    policyOf('exceptions:\n  - rule: "*"\n    reason: x\n  - rule: "*"\n    reason: y\n    expires: soon\n'),
    {
      message: 'test: line 6: exceptions[1].expires: must be a date such as 2027-03-31',
    },
  );
});
