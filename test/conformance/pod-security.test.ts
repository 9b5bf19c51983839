import { readFileSync } from 'node:fs';
import t from 'tap';
import { judge } from '../support/judge.ts';
import { needsShared, sharedPath } from '../support/shared.ts';
import { namespaceAt } from '../support/pods/manifests.ts';

t.test(
  "every upstream fixture gets upstream's verdict, as a Pod and in a Deployment",
  needsShared(),
  async (t) => {
    const lines = readFileSync(sharedPath('data', 'pod-security', 'fixtures.jsonl'), 'utf8')
      .trim()
      .split('\n');
    const disagreements: string[] = [];
    let fixtures = 0;
    for (const { level, expect, versions, pod } of lines.map((line) => JSON.parse(line))) {
      const { metadata, spec } = pod;
      const deployment = {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: metadata.name },
        spec: { template: { metadata, spec } },
      };
      for (const version of versions) {
        fixtures++;
        const cluster = namespaceAt(level, version);
        const { findings, undecided } = await judge([pod, deployment], { rule: 'pod-security', cluster });
        const denied = new Set(
          findings.filter(({ action }) => action === 'deny').map(({ object }) => object.kind),
        );
        const agrees = expect === 'pass' ? findings.length === 0 : denied.size === 2;
        if (!agrees || undecided.length > 0)
          disagreements.push(`${level} ${version} ${expect} ${metadata.name}`);
      }
    }
    t.equal(fixtures, 4537);
    t.same(disagreements, []);
  },
);
