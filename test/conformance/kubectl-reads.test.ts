import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { readManifests } from '../../src/manifests/read.ts';
import { decode } from '../../src/manifests/source-text.ts';
import { run, toerail } from '../support/cli.ts';
import { needsTools, toolPath } from '../support/cluster/index.ts';
import { needsShared, sharedPath } from '../support/shared.ts';

const needsKubectl = needsTools('kubernetes-1.34');
const SAMPLES = sharedPath('data', 'kubectl-reads');

/** Needs no server: it prints each object as it would send it. Nulls are left out, as the server drops them. */
async function kubectlReads(input: Buffer) {
  const { status, stdout, stderr } = await run(
    toolPath('kubernetes-1.34', 'kubectl'),
    ['patch', '--local', '--filename=-', '--type=json', '--patch=[]', '--output=json'],
    { input },
  );
  if (status !== 0) throw new Error(`kubectl refused it: ${stderr}`);
  const objects = JSON.parse(`[${stdout.replaceAll('}\n{', '},{')}]`, function (_key, value) {
    return value === null && !Array.isArray(this) ? undefined : value;
  });
  return objects as any[];
}

function toerailReads(input: Buffer) {
  const objects = Array.from(readManifests(decode('input', input).text, 'input'), ({ object }) => object);
  return JSON.parse(JSON.stringify(objects));
}

const probe = (body: string, name = 'probe') =>
  `apiVersion: example.test/v1\nkind: Probe\nmetadata:\n  name: ${name}\n${body}\n`;
const json = (name: string) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'Probe', metadata: { name }, text: '}"{\\' });

const TWO = `${probe('spec:\n  script: |\n    one\n    twö\n  folded: >-\n    a\n    b')}---\n${probe('', 'second')}`;

const FORMS: Record<string, string | Buffer> = {
  'CRLF line ends': TWO.replaceAll('\n', '\r\n'),
  'CR line ends': probe('spec:\n  a: |\n    b').replaceAll('\n', '\r'),
  'no last line end': probe('text: |\n  a').trimEnd(),
  'UTF-8 with a byte order mark': `\ufeff${TWO}`,
  'files with byte order marks, joined': `\ufeff${probe('')}---\n\ufeff${probe('', 'second')}`,
  'UTF-16LE': Buffer.from(`\ufeff${TWO}`, 'utf16le'),
  'UTF-16BE': Buffer.from(`\ufeff${TWO}`, 'utf16le').swap16(),
  'Latin-1': Buffer.from(TWO, 'latin1'),
  'separators of every kind': `---\n---  \n${probe('')}---# a\n# b\n--- \t# c\n${probe('', 'b')}...\n---\nnull\n---`,
  'text after the end marker': `${probe('')}...\nnotes: [\n`,
  'an indented document': probe('').replaceAll(/^/gm, '    '),
  'a separator inside a block': probe('text: |\n  ---\n  a\n  ...'),
  'tabs after colons and before comments': probe('a:\tb\t# c\nlist:\n- d\t\n'),
  'quoted text that goes on at the margin': probe('spec:\n  a: "b\nc"\n  d: \'e\n\n  f\''),
  'flow collections that close at the margin': probe('spec:\n  a: [\n    1,\n  ]\n  b: {\n  c: d\n}'),
  'flow style without spaces': probe('spec: {"a":1, b: [x:y, "z"], c, d: }'),
  'booleans as keys': probe('spec: {on: 1, no: 2, 010: 3, "yes": 4}'),
  tags: probe(
    'spec:\n- !!str 1\n- !!int "2"\n- !!float 3\n- !!binary aGk=\n- !vault x\n- !own {a: 1}\n- !!bool yes\n- !own 5\n- !!timestamp 2020-01-02',
  ),
  escapes: probe("a: \"\\e\\x41\\u00e9\\U0001F600\\ \\_\\\n  b\"\nc: 'it''s'"),
  'anchors on every kind of node': probe('a: &x 1\nb: *x\nc: &y\n  - *x\nd: *y\n&k e: f\ng: *k'),
  'a merge key after a key that it also sets': probe(
    'base: &base {b: 1, 7: 1}\nspec:\n  b: 2\n  7: 2\n  <<: *base',
  ),
  'a merge key before a key that it also sets': probe('spec: {<<: {b: 1, 7: 1}, b: 2, 7: 2}'),
  'a merge key in flow style, after a key with no value': probe('spec: {a, b: 2, <<: {b: 1}}'),
  'several merged maps': probe(
    'a: &a {x: 1, <<: {x: 3}}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b]}\nd: {<<: *a, <<: *b}',
  ),
  'a quoted merge key': probe('spec: {b: 2, "<<": {b: 1}}'),
  'equal keys that hold maps': probe('spec: {a: 1}\nspec: {b: 2}'),
  'keys that JavaScript objects inherit': probe('data: {__proto__: a, constructor: b, toString: c}'),
  'explicit keys': probe('? a\n: b\n? c'),
  'empty list items': probe('list:\n-\n- a\n- ~'),
  'JSON values with nothing between them': `${json('a')}${json('b')}\n\n ${json('c')}`,
  'JSON between YAML separators': `${json('a')}\n---\n${json('b')}\n---\n${probe('')}`,
  'JSON with a trailing comma and a comment':
    '{"apiVersion": "v1", # why\n"kind": "Probe", "metadata": {"name": "a"},}',
  'a document in flow style': '{apiVersion: v1, kind: Probe, metadata: {name: a}}',
  'an empty List': `apiVersion: v1\nkind: List\nitems:\n---\n${probe('')}`,
  'a kind whose name ends in List': 'apiVersion: example.test/v1\nkind: AllowList\nmetadata: {name: a}\n',
};

t.test('the same file, typed and saved in other ways, gives what kubectl reads', needsKubectl, async (t) => {
  for (const [form, text] of Object.entries(FORMS)) {
    const input = Buffer.from(text);
    await t.test(form, async (t) => t.strictSame(toerailReads(input), await kubectlReads(input)));
  }
});

t.test('plain scalars have the types that kubectl gives them', needsKubectl, async (t) => {
  const typed =
    `y N yes No ON off oN tRUE True null Null nULL ~ 0644 0o644 0O17 08 0x1F 0b11 -0x1f +1 1e3 1E+3 1_000 1. .5 -.5
    ._5 1.10 1:30 2027-03-31 2027-03-31T10:00:00Z 123e4567 0x 1__ _1 0.0.1 1e = 12345678901234567890`.split(
      /\s+/,
    );
  const unit = fc.constantFrom(...'0011789_.+-exob'.split(''));
  const random = fc.sample(fc.string({ unit, minLength: 2, maxLength: 6 }), { seed: 1, numRuns: 3000 });
  const scalars = [...new Set([...typed, ...random])];
  const input = Buffer.from(probe(`spec:\n${scalars.map((text) => `  "${text}": ${text}`).join('\n')}`));
  const [[ours], [theirs]] = [toerailReads(input), await kubectlReads(input)];
  const differences = scalars.filter((text) => ours.spec[text] !== theirs.spec[text]);
  t.strictSame(
    differences.map((text) => [text, ours.spec[text], theirs.spec[text]]),
    [],
  );
});

t.test('the recorded samples', { ...needsShared(), ...needsKubectl }, async (t) => {
  const names = readdirSync(SAMPLES);
  for (const name of names) {
    const input = readFileSync(join(SAMPLES, name));
    t.strictSame(toerailReads(input), await kubectlReads(input), name);
  }
  const { status, stdout } = await toerail(['check', '.', '--target-version=1.25', '--output=json'], {
    cwd: SAMPLES,
  });
  t.equal(status, 1);
  t.strictSame(
    JSON.parse(stdout).findings.map(({ file, rule, object }) => [file, rule, object.name]),
    names.map((name) => [name, 'removed-api', 'probe']),
  );
});
