import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { toerail } from '../support/cli.ts';
import { needsShared, sharedPath } from '../support/shared.ts';

t.test('faults that people reported, and near misses', needsShared(), async (t) => {
  const names = readdirSync(sharedPath('cases'));
  t.ok(names.length > 0);
  t.jobs = 2;
  for (const name of names) {
    t.test(name, async (t) => {
      const cwd = sharedPath('cases', name);
      const expected = JSON.parse(readFileSync(join(cwd, 'case.json'), 'utf8'));
      const args = ['check', 'input.yaml', '--cluster-version', expected.clusterVersion, '--output', 'json'];
      if (existsSync(join(cwd, 'cluster.yaml'))) args.push('--snapshot', 'cluster.yaml');
      if (expected.targetVersion) args.push('--target-version', expected.targetVersion);
      if (expected.operation === 'DELETE') args.push('--delete');

      const { findings, undecided, errors } = JSON.parse((await toerail(args, { cwd })).stdout);
      t.strictSame(errors, []);
      if (expected.expect === 'clean') {
        t.strictSame({ findings, undecided }, { findings: [], undecided: [] }, expected.title);
        return;
      }
      const isWanted = ({ object, path, message, fix }) =>
        `${object.kind}/${object.name}` === expected.object &&
        expected.mentions.every((mention) => `${path} ${message} ${fix}`.includes(mention));
      t.ok(findings.some(isWanted), expected.title, { findings, undecided, mentions: expected.mentions });
    });
  }
});
