import t from 'tap';
import { reviewOf, startServer } from '../support/server.ts';

let clock = 0;
const server = await startServer({
  policy: 'rules: {write-storm: {action: deny, writesPerHour: 10}}',
  now: () => clock,
});
t.teardown(() => server.stop());

const volume = (name: string, size: number, more = {}) => ({
  apiVersion: 'storage.example.test/v1',
  kind: 'Pool',
  metadata: { name, namespace: 'storage', resourceVersion: String(clock++) },
  status: { size },
  ...more,
});

async function write(user: string, oldObject, object, more = {}) {
  const request = { operation: 'UPDATE', oldObject, userInfo: { username: user }, ...more };
  const response = await server.review(reviewOf(object, request), '/observe');
  if (!response.allowed) throw new Error('write-storm denied a write');
  return response.warnings ?? [];
}

async function repeat(times: number, step: (round: number) => Promise<string[]>) {
  const warnings: string[] = [];
  for (let round = 0; round < times; round++) warnings.push(...(await step(round)));
  return warnings;
}

t.test('status writes that change nothing are reported once a window', async (t) => {
  const loop = () =>
    write('system:serviceaccount:storage:operator', volume('a', 1), volume('a', 1), {
      subResource: 'status',
    });
  t.same(await repeat(10, loop), [], 'not at the rate');
  const warnings = await repeat(30, loop);
  t.equal(warnings.length, 1);
  t.match(
    warnings[0],
    /storage:operator wrote Pool storage\/a 11 times .* 11 of them changed nothing.*kind: FlowSchema/,
  );
  clock += 3_600_000;
  t.equal((await repeat(11, loop)).length, 1, 'and again in the next');
  t.match(await server.metrics(), 'toerail_write_storms_total 2');
});

t.test('two clients that undo each other are named together', async (t) => {
  const warnings = await repeat(11, async () => [
    ...(await write('grow', volume('b', 1), volume('b', 2))),
    ...(await write('shrink', volume('b', 2), volume('b', 1))),
  ]);
  t.match(warnings, [/grow wrote .* it and shrink keep undoing/, /shrink wrote .* it and grow keep undoing/]);
});

t.test('near misses', async (t) => {
  const leader = {
    metadata: { name: 'lock', annotations: { 'control-plane.alpha.kubernetes.io/leader': '{}' } },
  };
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
  t.same(
    await repeat(30, (round) => write('bulk', volume(`v${round}`, 1), volume(`v${round}`, 2))),
    [],
    'many objects',
  );
  t.same(
    await repeat(30, (round) => write(`user-${round}`, volume('c', 1), volume('c', 1))),
    [],
    'many clients',
  );
  t.same(
    await repeat(30, () => write('elector', volume('d', 1, leader), volume('d', 2, leader))),
    [],
    'leader election',
  );
  t.same(
    await repeat(30, () => write('elector', volume('e', 1, lease), volume('e', 2, lease))),
    [],
    'a Lease',
  );
  t.same(
    await repeat(30, () => write('differ', volume('f', 1), volume('f', 1), { dryRun: true })),
    [],
    'dry runs',
  );
});

t.test("a caller's prose stays out of the message, which becomes an Event", async (t) => {
  const [warning] = await repeat(11, () => write('call this number now', volume('g', 1), volume('g', 1)));
  t.notMatch(warning.split('; fix:')[0], 'call this');
});
