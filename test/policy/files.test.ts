import { join } from 'node:path';
import yaml from 'js-yaml';
import t from 'tap';
import { readPolicyFiles } from '../../src/policy/files.ts';
import { policyConfigMap } from '../support/cluster/toerail.ts';

const DENY = 'rules:\n  route-weights: deny\n';
const asYaml = (policy: string, name: string) => yaml.dump(policyConfigMap(policy, name));

const folder = t.testdir({
  'bare.yaml': DENY,
  'list.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [policyConfigMap(DENY, 'listed')] }),
  'bad.yaml': asYaml('version: 1\nrules:\n  route-weight: deny\n', 'bad'),
  'unlabelled.yaml': asYaml(DENY, 'a').replace("'true'", 'yes please'),
  'secret.yaml': asYaml(DENY, 'a').replace('ConfigMap', 'Secret'),
  'other.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n',
  team: { 'a.yaml': asYaml(DENY, '20-later'), 'b.yaml': asYaml(DENY, '10-earlier') },
});
const read = (...names: string[]) => readPolicyFiles(names.map((name) => join(folder, name)));

t.test('paths merge in the order given, and ConfigMaps within one by name', async (t) => {
  const documents = await read('list.json', 'team', 'bare.yaml');
  t.same(
    documents.map(({ source }) => source.split('/').at(-1)),
    ['listed', '10-earlier', '20-later', 'bare.yaml'],
  );
  for (const { settings } of documents) t.same(settings.rules, { 'route-weights': { action: 'deny' } });
});

t.test('a file that would change nothing is an error', async (t) => {
  await t.rejects(read('bad.yaml'), /bad\.yaml: line 12: .*did you mean "route-weights"/);
  await t.rejects(
    read('unlabelled.yaml'),
    /needs apiVersion v1, kind ConfigMap and the label toerail\/policy/,
  );
  await t.rejects(read('secret.yaml'), /kind ConfigMap/);
  await t.rejects(read('other.yaml'), /holds no policy/);
  await t.rejects(read('missing.yaml'), /missing\.yaml/);
});
