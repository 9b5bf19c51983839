import { readdirSync, readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import t from 'tap';
import { BODY_LIMITS } from '../../src/webhook/body.ts';
import { withinBudget } from '../../src/webhook/warnings.ts';
import { eventually } from '../support/eventually.ts';
import { reviewOf, startServer } from '../support/server.ts';
import { needsShared, sharedPath } from '../support/shared.ts';

const budget = (name = 'web', apiVersion = 'policy/v1beta1') => ({
  apiVersion,
  kind: 'PodDisruptionBudget',
  metadata: { name, namespace: 'shop' },
  spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
});
const configMap = (data, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'settings', namespace: 'toerail', ...metadata },
  data,
});
const policy = (text: string, metadata = {}) =>
  configMap({ 'policy.yaml': text }, { labels: { 'toerail/policy': 'true' }, ...metadata });

let clock = Date.parse('2027-01-01');
const server = await startServer({ clusterVersion: 24, now: () => clock });
t.teardown(() => server.stop());

t.test('a denial has every finding in its message, for Helm, and in its causes, for kubectl', async (t) => {
  const response = await server.review(reviewOf(budget()));
  const text = /\[toerail\/removed-api\] policy\/v1beta1 .* 1\.25.*\n {4}fix: use policy\/v1/;
  t.match(response, {
    uid: 'u-1',
    allowed: false,
    status: {
      code: 422,
      reason: 'Invalid',
      message: text,
      details: { kind: 'PodDisruptionBudget', name: 'web', causes: [{ field: 'apiVersion', message: text }] },
    },
    auditAnnotations: { deny: 'removed-api' },
  });
  t.match(await server.metrics(), 'toerail_findings_total{rule="removed-api",action="deny"} 1');
});

t.test('the version judged is the one that was written, not the one that arrives', async (t) => {
  const requestKind = { group: 'policy', version: 'v1beta1', kind: 'PodDisruptionBudget' };
  t.equal((await server.review(reviewOf(budget('web', 'policy/v1'), { requestKind }))).allowed, false);
});

t.test('a clean review logs nothing, and a repeated finding one line a minute', async (t) => {
  server.logs.length = 0;
  t.same(await server.review(reviewOf(configMap({}))), { uid: 'u-1', allowed: true });
  t.same(server.logs, []);
  for (let round = 0; round < 5; round++) await server.review(reviewOf(budget('loud')));
  clock += 61_000;
  await server.review(reviewOf(budget('loud')));
  const lines = server.logs.filter(({ rule }) => rule === 'removed-api');
  t.same(
    lines.map(({ repeats }) => repeats),
    [undefined, 4],
  );
});

t.test('what is no review gets a 4xx that names the cause', async (t) => {
  const valid = reviewOf(budget());
  const cases: [string, RegExp][] = [
    ['', /not JSON/],
    ['{"request":', /not JSON/],
    ['null', /the body is missing or invalid/],
    [JSON.stringify({ ...valid, apiVersion: 'admission.k8s.io/v1beta1' }), /apiVersion/],
    [JSON.stringify(reviewOf(budget(), { uid: undefined })), /request\.uid/],
    [JSON.stringify(reviewOf(budget(), { object: [] })), /request\.object/],
    [JSON.stringify(reviewOf(budget(), { object: null })), /needs request\.object/],
    [JSON.stringify(reviewOf(budget(), { operation: 'MERGE' })), /request\.operation/],
  ];
  for (const [body, message] of cases) {
    t.match(await server.send('/validate', body), { status: 400, body: { message } });
  }
  t.equal((await server.send('/validate', 'x', { 'content-type': 'text/plain' })).status, 415);
  t.equal((await server.send('/elsewhere', '{}')).status, 404);
  t.equal((await server.probe('/healthz')).status, 200);
});

t.test('any legal review is judged', async (t) => {
  const full = configMap({ page: '<'.repeat(1_000_000) });
  const escaped = JSON.stringify(reviewOf(full, { operation: 'UPDATE', oldObject: full })).replaceAll(
    '<',
    '\\u003c',
  );
  t.ok(escaped.length > 12_000_000);
  t.match(await server.send('/validate?timeout=3s', escaped), {
    status: 200,
    body: { response: { allowed: true } },
  });

  const odd = budget();
  Object.assign(odd.metadata, { labels: JSON.parse('{"__proto__":"a","constructor":"b"}') });
  t.equal((await server.review(reviewOf(odd))).allowed, false);

  const brackets = configMap({ text: `\\"${'['.repeat(50_000)}\\` });
  t.equal((await server.review(reviewOf(brackets))).allowed, true, 'brackets in a string are not nesting');
});

/** Announces a body and sends none of it. */
function announce(bytes: number) {
  const agent = new Agent({ ca: server.certificate.ca });
  const headers = { 'content-type': 'application/json', 'content-length': bytes };
  const options = { host: '127.0.0.1', servername: 'localhost', port: server.port, path: '/validate' };
  const outgoing = request({ ...options, method: 'POST', agent, headers });
  const status = new Promise((resolve) => outgoing.on('response', (answer) => resolve(answer.statusCode)));
  outgoing.on('error', () => {}).flushHeaders();
  return { status, abandon: () => outgoing.destroy() };
}

t.test('past a limit the refusal comes before the work', async (t) => {
  const oversized = announce(BODY_LIMITS.bytes + 1);
  t.equal(await oversized.status, 413);
  oversized.abandon();
  const deep = '['.repeat(20_000) + ']'.repeat(20_000);
  t.match(await server.send('/validate', deep), { status: 413, body: { message: /nest/ } });
  t.match(await server.send('/validate', `[${'{},'.repeat(600_000)}0]`), {
    status: 413,
    body: { message: /values/ },
  });
});

t.test('large bodies in flight are limited, and leave room for small ones', async (t) => {
  const large = JSON.stringify(reviewOf(configMap({ page: 'x'.repeat(900_000) })));
  const stalled = announce(BODY_LIMITS.largeBytesInFlight - 1_000_000);
  const larger = large + ' '.repeat(200_000);
  await eventually('a refusal', async () => (await server.send('/validate', larger)).status === 429);
  t.equal((await server.review(reviewOf(budget()))).allowed, false);
  stalled.abandon();
  await eventually('the room to return', async () => (await server.send('/validate', larger)).status === 200);
});

t.test('policy ConfigMaps', async (t) => {
  const broken = policy('version: 1\nrules:\n  removed-apis: warn\n');
  t.match(await server.review(reviewOf(broken)), {
    allowed: false,
    status: { message: /line 3: .*unknown rule "removed-apis"; did you mean "removed-api"\?/ },
  });
  t.same(await server.review(reviewOf(policy('rules: {removed-api: off}'))), { uid: 'u-1', allowed: true });
  t.match(
    await server.review(reviewOf(broken, { operation: 'UPDATE', oldObject: broken })),
    { allowed: true, warnings: [/unknown rule/] },
    'one that is already in may still be relabelled',
  );
  t.match(await server.review(reviewOf(policy('nonsense', { namespace: 'shop' }))), {
    allowed: true,
    warnings: [/no effect: only policies in the namespace toerail count/],
  });
});

t.test('warnings stay within what the API server passes on', async (t) => {
  const many = withinBudget(Array.from({ length: 40 }, (_, index) => `${index} ${'x'.repeat(300)}`));
  t.ok(many.join('').length <= 4096);
  t.match(many.at(-1), /and 27 more warnings/);
  const [short, long] = withinBudget(['y'.repeat(900), 'z'.repeat(9000)]);
  t.same([short.length, long.length], [900, 2700], 'only the longest is cut');
});

t.test('reviews captured from real API servers are all answered', needsShared(), async (t) => {
  for (const file of readdirSync(sharedPath('data', 'reviews'))) {
    const body = readFileSync(sharedPath('data', 'reviews', file));
    for (const path of ['/validate', '/mutate']) {
      const { response } = (await server.send(path, body)).body;
      t.equal(response.uid, JSON.parse(body.toString()).request.uid, `${file} at ${path}`);
    }
  }
  t.notMatch(await server.metrics(), 'result="error"');
});

t.test('on shutdown it turns unready, keeps answering and sheds its connections', async (t) => {
  const leaving = await startServer({ clusterVersion: 24, shutdownDelay: 3 });
  t.equal((await leaving.probe('/readyz')).status, 200);
  const stopped = leaving.stop();
  const [ready, answer] = await Promise.all([
    leaving.probe('/readyz'),
    leaving.send('/validate', JSON.stringify(reviewOf(budget()))),
  ]);
  t.equal(ready.status, 503);
  t.match(answer, { headers: { connection: 'close' }, body: { response: { allowed: false } } });
  await stopped;
});
