// selects-too-much and port-mismatch.
import t from 'tap';
import { applyFixes } from '../../support/fixes.ts';
import { isUndecided, judge, type Manifests, type Scene, SILENT } from '../../support/judge.ts';
import { matchAll } from '../../support/match.ts';
import { configMap, reading, service } from '../../support/references.ts';

const HTTP = { ports: [{ name: 'http', containerPort: 8080 }] };
const web = (more: object = {}, name = 'web') => {
  const workload = reading({ ...HTTP, ...more }, { name });
  workload.spec.template.metadata.labels = { app: 'web', component: name };
  return workload;
};

t.test('selects-too-much', async (t) => {
  const check = (batch: Manifests, cluster: Manifests = [], scene: Scene = {}) =>
    judge(batch, { rule: 'selects-too-much', cluster, ...scene });
  const worker = web({ ports: undefined, args: ['work'] }, 'worker');

  const { findings } = await check(service('web'), [web(), worker]);
  matchAll(t, findings, [
    { message: /Deployment "worker", which do not declare port 8080/, fix: /component: web/ },
  ]);
  t.strictSame(
    await check(applyFixes(service('web'), findings).edited, [web(), worker]),
    SILENT,
    'the fix mends it',
  );
  for (const [last, earlier] of [
    [worker, web()],
    [web(), worker],
  ]) {
    const { findings } = await check(last, [service('web'), earlier], { request: {} });
    matchAll(t, findings, [{ fix: /^in Service "web"/ }], 'whichever comes last hears of it');
  }
  t.equal((await check([service('web'), web(), worker])).findings.length, 1, 'once for a batch');

  const test = { ...worker, metadata: { name: 'test', annotations: { 'helm.sh/hook': 'test' } } };
  for (const [name, batch] of Object.entries({
    'a canary': [service('web'), web(), web({}, 'canary')],
    'a named port': [service('web', { targetPort: 'http' }), web(), worker],
    'no declared port at all': [service('web'), web({ ports: undefined }), worker],
    "a chart's test": [service('web'), web(), test],
    'no replicas': [service('web'), web(), { ...worker, spec: { ...worker.spec, replicas: 0 } }],
  }))
    t.strictSame(await check(batch), SILENT, name);
  isUndecided(t, await check([service('web'), web(), web({ ports: undefined }, 'canary')]), /same program/);
});

t.test('port-mismatch', async (t) => {
  const check = (batch: Manifests, cluster: Manifests = [], scene: Scene = {}) =>
    judge(batch, { rule: 'port-mismatch', cluster, ...scene });
  const to = (targetPort?: number) => service('web', { targetPort });
  const probing = (port: number | string) => ({ readinessProbe: { httpGet: { port } } });
  const configured = { envFrom: [{ configMapRef: { name: 'settings' } }] };

  for (const faulty of [to(80), to(), to(3000)]) {
    const { findings } = await check(faulty, web());
    matchAll(t, findings, [{ message: /declares only 8080/ }]);
    t.strictSame(await check(applyFixes(faulty, findings).edited, web()), SILENT, 'the fix mends it');
  }
  const moved = web({ ports: [{ containerPort: 9000 }] });
  matchAll(t, (await check(moved, [to(8080), web()], { old: web() })).findings, [
    { message: /sends to port 8080, but Deployment "web" declares only 9000/, fix: /^in Service "web"/ },
  ]);
  const { findings } = await check(web(probing(80)));
  matchAll(t, findings, [{ message: /a probe asks port 80/ }]);
  t.strictSame(await check(applyFixes(web(probing(80)), findings).edited), SILENT);

  isUndecided(t, await check(to(3000), web(configured)), /a ConfigMap or Secret may set it/);
  t.equal(
    (await check(to(3000), web({ ...configured, ...probing('http') }))).findings.length,
    1,
    'a probe settles it',
  );

  const ports = (...more: object[]) => ({ ports: [...HTTP.ports, ...more] });
  for (const [name, [batch, cluster]] of Object.entries({
    'an argument': [to(3000), web({ args: ['--admin-listen=:3000'] })],
    'a variable': [to(3000), web({ env: [{ name: 'ADMIN_PORT', value: '3000' }] })],
    'a probe': [to(3000), web(probing(3000))],
    'a ConfigMap': [
      [to(3000), web(configured), { ...configMap('settings'), data: { conf: 'listen 3000;' } }],
      [],
    ],
    'two declared ports': [to(3000), web(ports({ containerPort: 8443 }))],
    'only a port for metrics': [to(3000), web({ ports: [{ name: 'metrics', containerPort: 9090 }] })],
    'no declared port': [to(3000), web({ ports: undefined })],
    "a controller's health port": [
      web({ ...probing(8081), args: ['--health-probe-bind-address=:8081'] }),
      [],
    ],
  }))
    t.strictSame(await check(batch, cluster), SILENT, name);
});

t.test('a Service that sends the other protocol', async (t) => {
  const check = (batch: Manifests, cluster: Manifests, scene: Scene = {}) =>
    judge(batch, { rule: 'port-mismatch', cluster, ...scene });
  const udp = { containerPort: 8080, protocol: 'UDP' };
  const syslog = web({ ports: [udp, { containerPort: 9000 }] });
  const { findings } = await check(service('web'), syslog);
  matchAll(t, findings, [{ message: /only TCP to port 8080, which its pods declare only for UDP/ }]);
  t.strictSame(await check(applyFixes(service('web'), findings).edited, syslog), SILENT, 'the fix mends it');
  matchAll(t, (await check(syslog, service('web'), { request: {} })).findings, [
    { fix: /^in Service "web"/ },
  ]);

  const ofUdp = service('udp', { protocol: 'UDP' });
  t.strictSame(await check(service('web'), [syslog, ofUdp]), SILENT, 'another Service offers UDP');
  t.strictSame(await check(ofUdp, web()), SILENT, 'the pod leaves its protocol out');
  const both = service('web');
  both.spec.ports.push({ name: 'udp', port: 80, targetPort: 8080, protocol: 'UDP' });
  t.strictSame(await check(both, syslog), SILENT, 'it offers both');
  t.strictSame(
    await check(service('web'), web({ ports: [udp, { containerPort: 8080 }] })),
    SILENT,
    'the pod has both',
  );
});
