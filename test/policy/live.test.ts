import pino from 'pino';
import t from 'tap';
import { LastGoodPolicies } from '../../src/cluster/last-good-policies.ts';
import { LivePolicy } from '../../src/policy/live.ts';
import { eventually } from '../support/eventually.ts';
import { mockApiServer } from '../support/mock-api-server.ts';

let version = 0;
const configMap = (name: string, action: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, resourceVersion: String(++version) },
  data: { 'policy.yaml': `rules: { route-weights: ${action} }` },
});

function replica(store = { texts: new Map<string, string>() }) {
  const fallbacks: boolean[] = [];
  const live = new LivePolicy(
    [],
    { load: async () => store.texts, save: async (texts) => void (store.texts = new Map(texts)) },
    (_configMap, _error, hasFallback) => fallbacks.push(hasFallback),
  );
  const action = () => live.current?.rules.find(({ rule }) => rule.id === 'route-weights')?.action;
  return { live, store, fallbacks, action };
}

t.test('ConfigMaps merge in name order, and one that goes is forgotten', async (t) => {
  const { live, action } = replica();
  const [first, second] = [configMap('10-first', 'deny'), configMap('20-second', 'audit')];
  await live.update([second, first]);
  t.equal(action(), 'audit');
  await live.update([first]);
  t.equal(action(), 'deny');
  await live.update([configMap('20-second', 'broken')]);
  t.equal(action(), 'warn', 'a deleted policy does not come back as a last good version');
});

t.test('a broken ConfigMap leaves its last good version, on a new replica too', async (t) => {
  const { live, store, fallbacks, action } = replica();
  const broken = configMap('team', 'broken');
  await live.update([configMap('team', 'deny')]);
  await live.update([broken]);
  await live.update([broken]);
  t.same([action(), live.brokenCount, fallbacks], ['deny', 1, [true]]);

  const newcomer = replica(store);
  await newcomer.live.update([broken]);
  t.equal(newcomer.action(), 'deny');

  await live.update([configMap('team', 'off')]);
  t.same([action(), live.brokenCount], ['off', 0]);
});

t.test('one that was never good is left out, and the others apply', async (t) => {
  const { live, fallbacks, action } = replica();
  await live.update([configMap('a', 'deny'), configMap('b', 'broken')]);
  t.same([action(), fallbacks], ['deny', [false]]);
});

t.test('a passing failure to read the last good version does not lose it', async (t) => {
  const failures = [500, 429];
  const api = await mockApiServer(() => failures.shift() ?? { data: { team: 'ceiling: audit' } });
  t.teardown(api.stop);
  const [log, stop] = [pino({ enabled: false }), new AbortController().signal];
  const store = new LastGoodPolicies({ client: api.client, ownNamespace: 'toerail', log, stop }, 'last-good');
  const live = new LivePolicy([], store, () => {});
  await live.update([configMap('team', 'broken')]);
  t.equal(live.current?.ceiling.action, 'audit');
});

t.test('saves do not overlap, and the newest is the last', async (t) => {
  const saves: { text?: string; finish(): void }[] = [];
  const save = (texts: ReadonlyMap<string, string>) =>
    new Promise<void>((finish) => saves.push({ text: texts.get('team'), finish }));
  const live = new LivePolicy([], { load: async () => new Map(), save }, () => {});
  for (const action of ['deny', 'audit', 'off']) await live.update([configMap('team', action)]);
  t.equal(saves.length, 1);
  saves[0].finish();
  t.match((await eventually('the second save', () => saves[1])).text, 'off');
});
