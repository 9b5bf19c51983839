// Which requests a real API server sends, by the chart's webhooks. A recorder stands where Toerail would.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { chartWith, NEW_RULE, render } from '../support/chart.ts';
import { freePort, needsCluster, startCluster } from '../support/cluster/index.ts';
import { eventually } from '../support/eventually.ts';
import { newCertificate } from '../support/server.ts';

const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';

t.test('the calls of an API server', needsCluster('1.34'), async (t) => {
  const cluster = await startCluster({
    controllers: ['deployment', 'replicaset', 'serviceaccount'],
  });
  t.teardown(cluster.stop);
  const chart = chartWith(t.testdir(), [NEW_RULE]);

  const calls: { webhook: string; install: string; resource: string }[] = [];
  const { ca, ...keyPair } = await newCertificate('localhost');
  const recorder = createServer(keyPair, async (incoming, outgoing) => {
    // A request may be half sent when the test ends.
    const { request, ...review }: any = await json(incoming).catch(() => ({}));
    if (!request) return;
    const [, install, webhook] = incoming.url!.split(/[/?]/);
    calls.push({ install, webhook, resource: request.resource.resource });
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: true } }));
  });
  const port = await freePort();
  recorder.listen(port, 'localhost');
  t.teardown(() => recorder.close().closeAllConnections());

  async function succeed(method: string, path: string, body?: object) {
    const answer = await cluster.request(method, path, body);
    if (answer.status >= 300) throw new Error(answer.body.message);
    return answer.body;
  }

  const callsOf = (install: string) => calls.filter((call) => call.install === install);

  /** Every webhook fails closed here, so that a match condition which errs fails the test. */
  async function install(name: string, values: object) {
    const { webhooks } = (await render(values, { chart })).one('ValidatingWebhookConfiguration');
    for (const webhook of webhooks) {
      const url = `https://localhost:${port}/${name}/${webhook.name.split('.')[0]}`;
      Object.assign(webhook, {
        failurePolicy: 'Fail',
        timeoutSeconds: 30,
        clientConfig: { url, caBundle: btoa(ca) },
      });
    }
    await succeed('POST', CONFIGURATIONS, { metadata: { name }, webhooks });
    await eventually(`${name} to be called`, async () => {
      await succeed('POST', '/api/v1/namespaces?dryRun=All', { metadata: { name: 'probe' } });
      return callsOf(name).length > 0;
    });
  }

  for (const name of ['shop', 'bank']) {
    await succeed('POST', '/api/v1/namespaces', { metadata: { name } });
    await eventually('an account', async () =>
      succeed('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`),
    );
  }
  await install('default', { rbac: { readSecrets: ['shop'] } });
  await install('all', { webhook: { controllerPods: 'all' } });
  await install('none', { webhook: { controllerPods: 'none' } });

  /** The webhooks of the default install that one request is sent to. */
  async function sentTo(...request: Parameters<typeof succeed>) {
    calls.length = 0;
    await succeed(...request);
    // The API server asks again if its cached copy of the object turns out stale.
    return [...new Set(callsOf('default').map(({ webhook }) => webhook))].join();
  }

  const deployments = '/apis/apps/v1/namespaces/shop/deployments';
  const deployment = (name: string, replicas: number, spec: object = {}) => ({
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: 'app', image: 'app' }], ...spec },
      },
    },
  });

  await t.test('ConfigMap and Secret churn is never sent', async (t) => {
    let made = 0;
    async function lifeOf(resource: string, metadata: object = {}, namespace = 'shop') {
      const name = `settings-${made++}`;
      const path = `/api/v1/namespaces/${namespace}/${resource}`;
      const data = { a: 'YQ==', b: 'Yg==' };
      return {
        create: await sentTo('POST', path, { metadata: { name, ...metadata }, data }),
        edit: await sentTo('PATCH', `${path}/${name}`, { data: { a: 'Yw==', c: 'Yw==' } }),
        dropKey: await sentTo('PATCH', `${path}/${name}`, { data: { a: null } }),
        dropAll: await sentTo('PATCH', `${path}/${name}`, { data: null }),
        editEmpty: await sentTo('PATCH', `${path}/${name}`, { metadata: { labels: { seen: 'yes' } } }),
        delete: await sentTo('DELETE', `${path}/${name}`),
      };
    }
    const sent = (to: string) => ({
      create: to === 'advisory-configmaps' ? to : '',
      edit: '',
      dropKey: to,
      dropAll: to,
      editEmpty: '',
      delete: to,
    });
    const ownedBy = (kind: string, controller?: boolean) => ({
      ownerReferences: [{ apiVersion: 'v1', kind, name: 'owner', uid: 'u', controller }],
    });
    t.strictSame(await lifeOf('configmaps'), sent('advisory-configmaps'));
    t.strictSame(await lifeOf('secrets'), sent('advisory-secrets'));
    t.strictSame(await lifeOf('secrets', {}, 'bank'), sent(''), 'outside rbac.readSecrets');
    t.strictSame(await lifeOf('secrets', { labels: { owner: 'helm' } }), sent(''), "Helm's record");
    t.strictSame(await lifeOf('configmaps', ownedBy('Service', true)), sent(''), "a controller's");
    t.strictSame(await lifeOf('configmaps', ownedBy('Pod')), sent(''), "a Pod's lock");
    const annotations = { 'control-plane.alpha.kubernetes.io/leader': '{}' };
    t.strictSame(await lifeOf('configmaps', { annotations }), sent(''), "a leader's lock");

    const path = '/api/v1/namespaces/shop/configmaps';
    await succeed('POST', path, { metadata: { name: 'bytes' }, data: { a: 'a' } });
    t.equal(
      await sentTo('PATCH', `${path}/bytes`, { data: null, binaryData: { a: 'YQ==' } }),
      '',
      'a key moves',
    );
    t.equal(await sentTo('PATCH', `${path}/bytes`, { binaryData: null }), 'advisory-configmaps');
  });

  await t.test(
    'each request goes to one webhook, and only what always has to one that may fail closed',
    async (t) => {
      const ingress = (annotations: object) => ({
        metadata: { name: 'web', annotations },
        spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
      });
      const ingresses = '/apis/networking.k8s.io/v1/namespaces/shop/ingresses?dryRun=All';
      const canary = ingress({ 'nginx.ingress.kubernetes.io/canary-weight': '5' });
      t.equal(await sentTo('POST', ingresses, canary), 'objects');
      t.equal(await sentTo('POST', ingresses, ingress({})), 'advisory-objects');
      const roles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
      t.equal(await sentTo('POST', roles, { metadata: { name: 'x' } }), 'advisory-cluster-objects');
      t.equal(await sentTo('POST', deployments, deployment('idle', 0)), 'creates');
      t.equal(
        await sentTo('PATCH', `${deployments}/idle/scale?dryRun=All`, { spec: { replicas: 1 } }),
        'advisory-objects',
      );
    },
  );

  await t.test('a rollout of 100 replicas', async (t) => {
    const counts = () =>
      Object.fromEntries(['all', 'default', 'none'].map((name) => [name, callsOf(name).length]));
    async function rollOut(name: string, replicas: number, spec?: object) {
      calls.length = 0;
      await succeed('POST', deployments, deployment(name, replicas, spec));
      await eventually('its Pods', async () => {
        const { status } = await succeed('GET', `${deployments}/${name}`);
        return status.replicas === replicas;
      });
      return counts();
    }
    const proxy = (image: string) => ({ initContainers: [{ name: 'istio-proxy', image }] });
    t.strictSame(await rollOut('meshed', 100, proxy('proxyv2')), { all: 101, default: 1, none: 1 });
    t.strictSame(await rollOut('plain', 100), { all: 101, default: 101, none: 1 });
    t.strictSame(await rollOut('uninjected', 1, proxy('auto')), { all: 2, default: 2, none: 1 });

    const { items } = await succeed('GET', '/api/v1/namespaces/shop/pods?labelSelector=app=meshed&limit=1');
    const metadata = { name: 'copy', ownerReferences: items[0].metadata.ownerReferences };
    await sentTo('POST', '/api/v1/namespaces/shop/pods', { metadata, spec: items[0].spec });
    t.strictSame(counts(), { all: 1, default: 1, none: 1 }, "a person's Pod is sent, whoever owns it");
  });
});
