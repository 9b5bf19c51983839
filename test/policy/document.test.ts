import fc from 'fast-check';
import t from 'tap';
import { parsePolicyConfigMap } from '../../src/policy/config-map.ts';
import { parsePolicy } from '../../src/policy/document.ts';
import { mergePolicies } from '../../src/policy/merge.ts';
import { PolicyError } from '../../src/policy/problems.ts';
import { TWO_REPLICAS } from '../support/deployments.ts';
import { policyOf } from '../support/judge.ts';

const ruleOf = (policy, id) => policy.rules.find(({ rule }) => rule.id === id);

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

t.test('so are actions, switches, lists and dates', async (t) => {
  // Helm and other YAML 1.1 tools turn a bare off into false.
  const actions = {
    off: 'off',
    OFF: 'off',
    false: 'off',
    Deny: 'deny',
    '"WARN"': 'warn',
    '{action: Audit}': 'audit',
  };
  for (const [typed, action] of Object.entries(actions)) {
    t.equal(ruleOf(await policyOf(`rules:\n  removed-api: ${typed}`), 'removed-api').action, action, typed);
  }
  const policy = await policyOf(
    '\uFEFF---\r\nversion: "1"\r\nratchet: No\r\nrules:\r\n  psp-access: {enforced: yes}\r\n  removed-api:\r\n' +
      '  # route-weights: deny\r\nexceptions:\r\n- rule: removed-api\r\n  names: 007\r\n  expires: 2027-03-31\r\n' +
      '  reason: >\r\n    two\r\n    lines\r\n',
  );
  t.match(ruleOf(policy, 'psp-access'), { ratchet: false, options: { enforced: 'true' } });
  t.match(ruleOf(policy, 'removed-api'), {
    action: 'deny',
    exceptions: [{ names: ['007'], expires: '2027-03-31', reason: /^two lines$/ }],
  });
  t.equal(ruleOf(await policyOf('# nothing yet\n'), 'removed-api').action, 'deny');
});

t.test('a mistake is refused with its line and its cause', async (t) => {
  const exception = (more: string) => `exceptions:\n  - rule: "*"\n    reason: x\n    ${more}\n`;
  for (const [text, message] of [
    [
      'version: 1\n\n# next\ntargetVerison: 1.30',
      'line 4: targetVerison: unknown key; did you mean "targetVersion"?',
    ],
    ['rules:\n  route-weight: deny', /line 2: .*unknown rule "route-weight"; did you mean "route-weights"\?/],
    ['rules:\n  argocd-hook:\n    anotate: all', /line 3: .*unknown key; did you mean "annotate"\?/],
    [
      'rules:\n  route-weights: deni',
      /line 2: .*must be one of deny, warn, audit, off.*did you mean "deny"\?/,
    ],
    ['rules:\n  route-weights: true', /line 2: .*must be one of deny/],
    ['rules:\n  "*": audit', /line 2: .*"ceiling" limits all at once/],
    ['rules:\n  - route-weights', 'line 1: rules: must be a map, not a list'],
    ['ratchet: sometimes', 'line 1: ratchet: must be true or false, not "sometimes"'],
    ['version: 2', 'line 1: version: this release of Toerail reads version 1'],
    ['targetVersion: latest', 'must be a Kubernetes version such as 1.30'],
    ['targetVersion: 1.3', 'write "1.30" with the quotes'],
    ['rules:\n  a: b\n c: d', 'line 3: broken YAML'],
    ['rules: {}\nrules: {}', 'line 2: broken YAML: duplicated mapping key'],
    ['rules: {}\n---\nratchet: false', 'one YAML document'],
    ['```yaml\nrules: {}\n```', 'remove the Markdown'],
    ['- a', 'a policy is a map'],
    ['exceptions:\n  - rule: removed-api', 'line 2: exceptions[0].reason: is required'],
    ['exceptions:\n  - rule: remove-api\n    reason: x', /line 2: .*did you mean "removed-api"\?/],
    [exception('expires: 2027-02-30'), 'line 4: exceptions[0].expires: must be a date such as 2027-03-31'],
    [exception('namespace: a'), /line 4: .*did you mean "namespaces"\?/],
    [exception('namespaces:'), /line 4: exceptions\[0\].namespaces.*blank/],
    [exception('namespaces: []'), /line 4: .*must not be empty/],
    [exception('names: *-canary'), /line 4: .*put text that starts with \* or ! in quotes/],
    [exception('kinds: certificates.cert-manager.io'), /line 4: .*must be a kind/],
    [
      'rules:\n  removed-api:\n    overrides: [{action: warn}]',
      /line 3: .*needs namespaces or a namespaceSelector/,
    ],
    ['rules:\n  removed-api:\n    helpUrl: javascript:x', /line 3: .*must be an http or https address/],
    ['#'.repeat(2 ** 20 + 1), 'at most 1 MiB'],
    ['a: &a [*a]', 'nested at most 50 levels'],
  ] as const) {
    await t.rejects(policyOf(text), { message }, text.slice(0, 60));
  }
});

t.test('every mistake is listed at once, in order', async (t) => {
  const error = await policyOf('rules:\n  nope: deny\nratchet: 3\nextra: 1').catch((thrown) => thrown);
  t.same(
    error.problems.map(({ line }) => line),
    [2, 3, 4],
  );
});

t.test('a ConfigMap holds its whole policy under one key', async (t) => {
  const holding = (data) => parsePolicyConfigMap({ apiVersion: 'v1', kind: 'ConfigMap', metadata: {}, data });
  await t.rejects(holding({ 'policy.yml': '' }), /under the key "policy.yaml"; found "policy.yml"/);
  await t.rejects(holding({ 'policy.yaml': '', 'exceptions.yaml': '' }), /found .*"exceptions.yaml"/);
  await t.resolves(holding({ 'policy.yaml': '', README: 'ask the platform team' }));
});

t.test('any document is either a policy that merges or a PolicyError', async (t) => {
  const key = fc.constantFrom(
    ...'rules exceptions ceiling customRules removed-api custom/a action overrides rule reason constructor'.split(
      ' ',
    ),
  );
  const document = fc.object({ key, maxDepth: 3, values: [key, fc.constantFrom('deny', null, 1, true)] });
  const property = fc.asyncProperty(document, (written) =>
    policyOf(written).then(
      () => true,
      (error) => error instanceof PolicyError,
    ),
  );
  await t.resolves(fc.assert(property, { seed: 7, numRuns: 200 }));
});

t.test('merging: maps by key, lists add up, and the later value wins', async (t) => {
  const earlier = {
    targetVersion: '1.30',
    rules: { 'argocd-hook': { action: 'deny', annotate: 'all', jobs: 'a' } },
    customRules: { two: { ...TWO_REPLICAS, helpUrl: 'https://example.com' } },
    exceptions: [{ rule: 'argocd-*', reason: 'first' }],
  };
  const later = {
    rules: { 'argocd-hook': { action: 'audit', jobs: 'b' }, 'custom/two': { ratchet: false } },
    exceptions: [{ rule: '*', reason: 'second' }],
  };
  const merge = async (...documents: object[]) =>
    mergePolicies(
      await Promise.all(documents.map((document) => parsePolicy(JSON.stringify(document), 'test'))),
    );
  const policy = await merge(earlier, later);

  t.equal(policy.targetVersion, 30);
  t.match(ruleOf(policy, 'argocd-hook'), {
    action: 'audit',
    options: { annotate: 'all', jobs: ['a', 'b'], applications: false },
    exceptions: [{ reason: 'first' }, { reason: 'second' }],
  });
  t.match(ruleOf(policy, 'custom/two'), { action: 'deny', ratchet: false, exceptions: { length: 1 } });
  const redefined = await merge(earlier, { customRules: { two: TWO_REPLICAS } });
  t.equal(ruleOf(redefined, 'custom/two').helpUrl, undefined, 'a later definition replaces the whole');
});
