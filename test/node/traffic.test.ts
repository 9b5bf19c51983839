// Faults of names and routes, as real requests meet them through CoreDNS and Traefik, before and after the fix.
import t from 'tap';
import { toerail } from '../support/cli.ts';
import { needsTools } from '../support/cluster/index.ts';
import { realCrds } from '../support/crds/real.ts';
import { eventually } from '../support/eventually.ts';
import { matchAll } from '../support/match.ts';
import { startDns, startTraefik, TRAEFIK_PORT } from '../support/node/add-ons.ts';
import { HTTPD_IMAGE, needsNode, outcomeOf, startNode } from '../support/node/index.ts';
import { manifest, namespace } from '../support/objects.ts';
import { followFixes } from '../support/pods/printed-fix.ts';
import { needsShared } from '../support/shared.ts';
import { installs } from '../support/strict/installs.ts';
import { gateway, podSpec, route, service, WEB, workload } from '../support/traffic.ts';

const httpd = (container: object = {}) => podSpec({ image: HTTPD_IMAGE, ...container });
const web = workload({ pod: httpd({ readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 } }) });

const ingress = (host: string, name = 'web', number = 80, ingressClassName = 'traefik') =>
  manifest('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: {
      ingressClassName,
      rules: [
        {
          host,
          http: {
            paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { number } } } }],
          },
        },
      ],
    },
  });
const routeTo = (host: string, parent: object = {}, name = 'web') =>
  route(parent, { hostnames: [host], rules: [{ backendRefs: [{ name, port: 80 }] }] });
const edge = (gatewayClassName = 'traefik') => {
  const object = gateway({ port: TRAEFIK_PORT });
  return { ...object, spec: { ...object.spec, gatewayClassName } };
};

const HEADERS = manifest('traefik.io/v1alpha1', 'Middleware', 'headers', {
  spec: { headers: { customResponseHeaders: { shop: 'yes' } } },
});
const through = (middleware: string, { metadata, ...rest }: any) => ({
  ...rest,
  metadata: { ...metadata, annotations: { 'traefik.ingress.kubernetes.io/router.middlewares': middleware } },
});

/** By host: the object at fault, what is applied with it, the rule that speaks, and what a client gets. */
const FAULTS: Record<string, [any, object[], string, number]> = {
  'ingress-name': [ingress('ingress-name', 'wbe'), [service(WEB)], 'missing-reference', 404],
  'ingress-port': [ingress('ingress-port', 'web', 8080), [service(WEB)], 'missing-reference', 404],
  'ingress-class': [ingress('ingress-class', 'web', 80, 'treafik'), [service(WEB)], 'missing-reference', 404],
  middleware: [
    through('headers@kubernetescrd', ingress('middleware')),
    [service(WEB), HEADERS],
    'missing-reference',
    404,
  ],
  'target-port': [service(WEB, { port: { targetPort: 80 } }), [ingress('target-port')], 'port-mismatch', 502],
  'route-section': [
    routeTo('route-section', { sectionName: 'http' }),
    [service(WEB), edge()],
    'route-attachment',
    404,
  ],
  'route-backend': [routeTo('route-backend', {}, 'wbe'), [service(WEB), edge()], 'missing-reference', 500],
  'gateway-class': [edge('treafik'), [service(WEB), routeTo('gateway-class')], 'missing-reference', 404],
};

const needs = { ...needsNode(), ...needsTools('coredns', 'traefik'), ...needsShared() };

t.test('requests on a real node', needs, async (t) => {
  const cluster = await startNode();
  t.teardown(cluster.stop);
  await cluster.installCrds(realCrds('gateway-api'), realCrds('gateway-api-more' as any));
  const { crds } = installs()
    .find(({ name }) => name === 'traefik')!
    .load();
  await cluster.installCrds(crds.filter(({ spec }) => spec.group === 'traefik.io'));
  await cluster.apply([
    manifest('networking.k8s.io/v1', 'IngressClass', 'traefik', {
      spec: { controller: 'traefik.io/ingress-controller' },
    }),
    manifest('gateway.networking.k8s.io/v1', 'GatewayClass', 'traefik', {
      spec: { controllerName: 'traefik.io/gateway-controller' },
    }),
  ]);
  const [statusOf] = await Promise.all([startTraefik(cluster), startDns(cluster)]);

  /** Applies the objects, and gives what `check` said of them first. */
  async function applied(name: string, objects: object[]) {
    await cluster.request('POST', '/api/v1/namespaces', namespace(name));
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
    const { stdout } = await toerail(
      ['check', '-n', name, `--kubeconfig=${cluster.kubeconfig}`, '-o', 'json'],
      { input },
    );
    await cluster.apply(objects, `--namespace=${name}`);
    return JSON.parse(stdout).findings;
  }
  const gets = (host: string, status: number) =>
    eventually(`${host} to give ${status}`, async () => (await statusOf(host)) === status);
  const inPod = (name: string, pod: string, script: string) =>
    cluster.kubectl(['exec', '-n', name, pod, '--', 'sh', '-c', script]);

  async function failsUntilFixed([host, [broken, others, rule, status]]: [string, (typeof FAULTS)[string]]) {
    const findings = await applied(host, [web, ...others, broken]);
    matchAll(t, findings, [{ rule }], `${host} is foreseen`);
    await outcomeOf(cluster, host);
    // Traefik has read the fault once it serves what was written after it.
    await cluster.apply(
      [
        { ...service(WEB), metadata: { name: 'later' } },
        { ...ingress(`later.${host}`, 'later'), metadata: { name: 'later' } },
      ],
      `--namespace=${host}`,
    );
    await gets(`later.${host}`, 200);
    t.equal(await statusOf(host), status, `${host} fails`);
    t.strictSame(
      await applied(host, [followFixes(broken, [findings[0].fix]).edited]),
      [],
      `${host} is then quiet`,
    );
    t.ok(await gets(host, 200), `${host} then works`);
  }

  async function sharedLabels(name: string) {
    const [front, worker] = [
      { ...WEB, role: 'front' },
      { ...WEB, role: 'worker' },
    ];
    const wide = service(WEB, { port: { targetPort: 8080 } });
    const findings = await applied(name, [
      workload({ labels: front, pod: httpd() }),
      workload({ metadata: 'worker', labels: worker, pod: httpd({ ports: [], command: ['sleep', '3600'] }) }),
      wide,
      ingress(name),
    ]);
    matchAll(t, findings, [{ rule: 'selects-too-much' }]);
    t.ok((await gets(name, 200)) && (await gets(name, 502)), 'some requests reach the worker');
    await applied(name, [followFixes(wide, [findings[0].fix]).edited]);
    const areAllServed = async () =>
      (await Promise.all([1, 2, 3, 4, 5, 6].map(() => statusOf(name)))).every((status) => status === 200);
    t.ok(await eventually('every request to be served', areAllServed));
  }

  async function misspeltName(name: string) {
    const client = workload({
      metadata: 'client',
      labels: { app: 'client' },
      pod: httpd({ env: [{ name: 'API', value: `http://wbe.${name}.svc.cluster.local` }] }),
    });
    const findings = await applied(name, [web, service(WEB), client]);
    matchAll(t, findings, [{ rule: 'missing-reference', fix: /web/ }]);
    await outcomeOf(cluster, name);
    t.match((await inPod(name, 'deployment/client', 'wget -qO- $API')).stderr, /bad address/);
    const ask = async () =>
      (await inPod(name, 'deployment/client', `wget -qO- http://web.${name}.svc.cluster.local`)).stdout;
    t.equal(await eventually('the name that was meant to answer', ask), 'ok\n');
  }

  async function otherProtocol(name: string) {
    // On the node's own network, this pod stands in front of CoreDNS.
    const ports = [{ containerPort: 53, protocol: 'UDP' }];
    const dns = workload({
      pod: podSpec({ image: HTTPD_IMAGE, ports, command: ['sleep', '3600'] }, { hostNetwork: true }),
      spec: { strategy: { type: 'Recreate' } },
    });
    const client = workload({ metadata: 'client', labels: { app: 'client' }, pod: httpd() });
    const wrong = service(WEB, { port: { port: 53, targetPort: 53 } });
    const findings = await applied(name, [dns, client, wrong]);
    matchAll(t, findings, [{ rule: 'port-mismatch' }]);
    await cluster.apply(
      [service(WEB, { metadata: 'later', port: { port: 53, targetPort: 53, protocol: 'UDP' } })],
      '-n',
      name,
    );
    const answers = async (server: string) => {
      const { clusterIP } = (await cluster.get('service', server, '-n', name)).spec;
      const lookUp = `timeout 2 nslookup -type=a kubernetes.default.svc.cluster.local ${clusterIP}`;
      return (await inPod(name, 'deployment/client', lookUp)).status === 0;
    };
    await eventually('the Service that came later to answer', () => answers('later'));
    t.notOk(await answers('web'), 'the one that passes on TCP does not');
    await cluster.kubectl(['delete', 'service', 'web', '-n', name]);
    await applied(name, [followFixes(wrong, [findings[0].fix]).edited]);
    t.ok(await eventually('the mended Service to answer', () => answers('web')));
  }

  async function literalVariables(name: string) {
    const env = Object.entries({ URL: '//$(HOST)', HOST: 'db', PATH: '/bin:$(PATH)', ME: '$(HOSTNAME)' });
    const findings = await applied(name, [
      workload({ pod: httpd({ env: env.map(([name, value]) => ({ name, value })) }) }),
    ]);
    matchAll(
      t,
      findings,
      ['HOST', 'PATH', 'HOSTNAME'].map((one) => ({ message: `$(${one}) stays literal` })),
    );
    await outcomeOf(cluster, name);
    const { stdout } = await inPod(name, 'deployment/web', 'echo "$URL $PATH $ME"');
    t.equal(stdout, '//$(HOST) /bin:$(PATH) $(HOSTNAME)\n');
  }

  async function serviceOfASet(name: string) {
    const set = workload({ kind: 'StatefulSet', pod: httpd(), spec: { serviceName: 'wbe' } });
    const findings = await applied(name, [service(WEB, { spec: { clusterIP: 'None' } }), set]);
    matchAll(t, findings, [{ rule: 'missing-reference', path: 'spec.serviceName' }]);
    const resolves = async (host: string) =>
      (await inPod(name, 'web-0', `wget -qO- http://${host}:8080`)).status === 0;
    await eventually('the Service to resolve', () => resolves('web'));
    t.notOk(await resolves('web-0.web'), "the pod's own name does not");
    await cluster.kubectl(['delete', 'statefulset', 'web', '-n', name, '--cascade=foreground']);
    await applied(name, [{ ...set, spec: { ...set.spec, serviceName: 'web' } }]);
    t.ok(await eventually("the pod's own name to resolve", () => resolves('web-0.web')));
  }

  await Promise.all([
    ...Object.entries(FAULTS).map(failsUntilFixed),
    sharedLabels('shared-labels'),
    misspeltName('misspelt-name'),
    otherProtocol('other-protocol'),
    literalVariables('literal-variables'),
    serviceOfASet('set-service'),
  ]);
});
