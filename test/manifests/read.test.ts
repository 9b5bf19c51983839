import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { parsePath } from '../../src/kube/field-path.ts';
import { InputError } from '../../src/manifests/input-error.ts';
import { readInputs } from '../../src/manifests/inputs.ts';
import { parseYaml, toYaml } from '../../src/manifests/kubectl-yaml.ts';
import { readEach, readManifests } from '../../src/manifests/read.ts';
import { SourceText } from '../../src/manifests/source-text.ts';

const read = (text: string) => [...readManifests(text, 'f')];
const configMap = (name: string, rest = '') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;

const LIST = `# first
---
apiVersion: v1
kind: List
items:
-
- apiVersion: v1
  kind: Pod
  metadata: {name: a, labels: {bare, app.kubernetes.io/name: b}}
  spec:
    # a comment
    containers:
    - name: one

    - name: two
      image: x
`;

t.test('a field has the line on which it was written', async (t) => {
  for (const lineEnd of ['\n', '\r\n', '\r']) {
    const [pod] = read(LIST.replaceAll('\n', lineEnd));
    const paths = ['', 'kind', 'metadata.labels[app.kubernetes.io/name]', 'spec.containers[1].image'];
    t.strictSame(
      paths.map((path) => pod!.lineOf(parsePath(path))),
      [7, 8, 9, 16],
    );
    t.equal(pod!.lineOf(parsePath('spec.containers[1].resources.limits')), 15, 'or that of its parent');
  }
  const json = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', spec: { a: [1, { b: 2 }] } }, null, '\t');
  t.strictSame(
    read(`${json}\n${json}`).map((pod) => pod.lineOf(['spec', 'a', 1, 'b'])),
    [8, 20],
  );
});

t.test('a document knows its place in the text', async (t) => {
  const text = `${configMap('a')}--- # note\r\n${configMap('b')}...\n`;
  t.strictSame(
    read(text).map(({ document }) => text.slice(document.start, document.end)),
    [configMap('a'), configMap('b')],
  );
});

t.test('documents are parsed only as they are asked for', async (t) => {
  const manifests = readManifests(`${configMap('a')}---\n[`, 'f');
  t.equal(manifests.next().value.object.metadata.name, 'a');
  t.throws(() => manifests.next(), { message: /^f: line 6: broken YAML/ });
});

t.test('null fields go, list positions stay and metadata is always there', async (t) => {
  const [manifest] = read(
    '%YAML 1.1\n---\napiVersion: v1\nkind: Pod\nmetadata:\nspec: {a: ~, b: [~, {c: null}]}',
  );
  t.strictSame(manifest!.object, { apiVersion: 'v1', kind: 'Pod', spec: { b: [null, {}] }, metadata: {} });
});

t.test('bad input is refused with its line and its cause', async (t) => {
  const bomb = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`,
  );
  const refusals: [string, RegExp][] = [
    [
      `${configMap('a')}---\n${configMap('b', 'data:\n  a: b\n c: d')}`,
      /^f: line 12: broken YAML: bad indentation/,
    ],
    ['{\n"apiVersion": "v1"\n"kind": "Pod"}', /^f: line 3: broken JSON: missed comma/],
    ['\nkind: Pod\nmetadata: {}', /^f: line 2: not a Kubernetes object: it has no apiVersion$/],
    [`\`\`\`yaml\n${configMap('a')}\`\`\``, /remove the Markdown/],
    [configMap('a').replace(' ', '\u00a0'), /no-break spaces/],
    ['// a pod\n{\n"apiVersion": "v1",\n"kind": "Pod"}', /JSON has no \/\/ comments/],
    ['Error: chart not found\n', /no apiVersion and kind/],
    ['[{"apiVersion": "v1", "kind": "Pod"}]', /a bare list of objects/],
    ['apiVersion: v1\nkind: List\nitems: {a: 1}', /line 3: items must be a list/],
    [configMap('123'), /line 4: metadata.name must be text/],
    [configMap('a', '  namespace: no'), /line 5: metadata.namespace must be text/],
    [configMap('a', '  labels: [a]'), /line 5: metadata.labels must be a map/],
    [configMap('{{ .Release.Name }}'), /line 4: this is an unrendered template; render it first/],
    [configMap('web-{{ .Release.Name }}'), /line 4: this is an unrendered template/],
    [`{{- if .Values.on }}\n${configMap('a')}{{- end }}`, /unrendered template/],
    [configMap('a', 'data:\n{% for key in keys %}\n  a: b'), /unrendered template/],
    [configMap('a', 'data:\n  a: "{{ $labels.job }} is down"\n b: c'), /line 7: broken YAML/],
    ['apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization', /kubectl kustomize/],
    [Buffer.from(configMap('a'), 'utf16le').toString(), /not UTF-8 text, nor UTF-16 with a byte order mark/],
    [configMap('a', `l0: &l0 x\n${bomb.join('\n')}`), /aliases add more than 5 million/],
    [configMap('a', 'loop: &loop [*loop]'), /nested more than 200 levels/],
    [configMap('a', `deep: ${'['.repeat(100_000)}`), /nested more than 200 levels/],
    [`${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`, /nested more than 200 levels/],
  ];
  for (const [text, message] of refusals) t.throws(() => read(text), { message });
  t.equal(
    read(configMap('a', `deep: ${'['.repeat(200)}${']'.repeat(200)}`)).length,
    1,
    'the limit itself is allowed',
  );
});

t.test('an error does not quote the value, which may be a password', async (t) => {
  for (const password of ['*hunter2', '!hunter2{', '!hunter2!x y', '"hunter2', 'hunter2: x']) {
    const [error] = readEach(new SourceText('f', configMap('a', `data:\n  password: ${password}`)));
    t.type(error, InputError);
    t.notMatch((error as InputError).message, 'hunter2');
  }
});

t.test('any text gives objects or an InputError', async (t) => {
  const pieces = [
    ...'{}[]:,-?&*!|>#"\'%\t\n\r \0\ufeff'.split(''),
    '---\n',
    '<<: ',
    '&a ',
    '*a',
    'items: ',
    'kind: List\n',
    configMap('a'),
  ];
  const texts = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 25, size: 'max' });
  const isSound = (text: string) =>
    [...readEach(new SourceText('f', text))].every(
      (result) => result instanceof InputError || result.lineOf(['kind']) >= 1,
    );
  t.doesNotThrow(() => fc.assert(fc.property(texts, isSound), { seed: 1, numRuns: 5000 }));
});

t.test('what is written reads back the same', async (t) => {
  const texts = [
    '08',
    '1_0',
    '0o7',
    '1e3',
    '0B1',
    'y',
    'off',
    '~',
    '',
    '<<',
    '1.30',
    'a\n---\nb',
    '...',
    '{{ a }}',
  ];
  const value = Object.fromEntries(texts.map((text) => [text, text]));
  t.strictSame(parseYaml(toYaml(value)), value);
});

t.test('a folder', async (t) => {
  const folder = t.testdir({
    'b.YML': configMap('b'),
    'a.json': '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}',
    'half.yaml': `${configMap('before')}---\napiVersion: v1\nkind: [\n---\n${configMap('after')}`,
    'typo.yaml': 'apiversion: v1\nkind: ConfigMap\nmetadata: {name: typo}',
    'lower.yaml': 'apiVersion: apps/v1\nkind: deployment',
    'README.md': configMap('prose'),
    'tsconfig.json': '{"a": 1 // no YAML\n, "b": [}',
    node_modules: { 'x.yaml': configMap('x') },
    chart: {
      'Chart.yaml': 'apiVersion: v2\nname: web',
      'values.yaml': 'kind: Deployment\nreplicas: 1',
      templates: {
        'plain.yaml': configMap('plain'),
        'quoted.yaml': configMap('quoted', 'data: {a: "{{ .Values.a }}"}'),
      },
    },
    'jinja.yaml': configMap('{{ name }}'),
  });
  symlinkSync(folder, join(folder, 'loop'));
  symlinkSync('nowhere', join(folder, 'stray'));
  const { files, errors, skipped } = await readInputs([
    folder,
    join(folder, 'b.YML'),
    join(folder, 'missing.yaml'),
  ]);
  t.strictSame(
    files.flatMap(({ manifests }) => manifests.map(({ object }) => object.metadata.name)),
    ['a', 'b', 'plain', 'before', 'after'],
    'is read in name order, each file once, past what is broken',
  );
  t.strictSame(
    skipped.map(({ file, reason }) => `${relative(folder, file)}: ${reason}`),
    [
      'chart/Chart.yaml: not a manifest',
      'chart/templates/quoted.yaml: an unrendered template',
      'chart/values.yaml: not a manifest',
      'jinja.yaml: an unrendered template',
      'tsconfig.json: not a manifest',
    ],
  );
  t.match(
    errors.map(({ message }) => message),
    [
      /half.yaml: line 7: broken YAML/,
      /lower.yaml: line 2: .* exactly as "Deployment"/,
      /typo.yaml: line 1: .* no apiVersion/,
      /missing.yaml: no such file/,
    ],
  );
  t.equal(errors.length, 4);
});

t.test('a named pipe is read, and a file past the limit is not', async (t) => {
  const folder = t.testdir({ 'huge.yaml': '' });
  const [huge, pipe] = [join(folder, 'huge.yaml'), join(folder, 'pipe')];
  truncateSync(huge, 128 * 2 ** 20 + 1);
  execFileSync('mkfifo', [pipe]);
  const [{ files, errors }] = await Promise.all([
    readInputs([huge, pipe]),
    writeFile(pipe, configMap('piped')),
  ]);
  t.match(errors, [{ reason: /larger than 128 MiB/ }]);
  t.equal(files[0]?.manifests[0]?.object.metadata.name, 'piped');
});
