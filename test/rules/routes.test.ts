import fc from 'fast-check';
import t from 'tap';
import { judge, SILENT } from '../support/judge.ts';

const rule = 'route-weights';
const _ = undefined;
const object = (apiVersion: string, kind: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'r' },
  spec,
});
const each = (weights: unknown[], key = 'weight') => weights.map((weight) => ({ [key]: weight }));

const ociTable = (kind: string, type: string) => (weights: unknown[]) =>
  object('servicemesh.oci.oracle.com/v1beta1', kind, {
    routeRules: [{ [type]: { destinations: each(weights) } }],
  });
const oci = ociTable('VirtualServiceRouteTable', 'tlsPassthroughRoute');
const ociGateway = ociTable('IngressGatewayRouteTable', 'httpRoute');
const virtualService = (spec: object) => object('networking.istio.io/v1', 'VirtualService', spec);
const istio = (weights: unknown[]) => virtualService({ tcp: [{ route: each(weights) }] });
const localities = (localityLbSetting: object) =>
  object('networking.istio.io/v1', 'DestinationRule', {
    subsets: [{ trafficPolicy: { portLevelSettings: [{ loadBalancer: { localityLbSetting } }] } }],
  });
const distribute = (to: object) => localities({ distribute: [{ from: 'a/*', to }] });
const gateway = (weights: unknown[], kind = 'HTTPRoute', apiVersion = 'gateway.networking.k8s.io/v1') =>
  object(apiVersion, kind, { rules: [{ backendRefs: each(weights) }] });
const smi = (version: string, weights: unknown[]) =>
  object(`split.smi-spec.io/${version}`, 'TrafficSplit', { backends: each(weights) });
const appMesh = (weights: unknown[]) =>
  object('appmesh.k8s.aws/v1beta2', 'VirtualRouter', {
    routes: [{ grpcRoute: { action: { weightedTargets: each(weights) } } }],
  });
const openShift = ([weight, ...others]: unknown[]) =>
  object('route.openshift.io/v1', 'Route', { to: { weight }, alternateBackends: each(others) });
const contour = (weights: unknown[], mirrors: unknown[] = []) =>
  object('projectcontour.io/v1', 'HTTPProxy', {
    routes: [{ services: [...each(weights), ...mirrors.map((weight) => ({ mirror: true, weight }))] }],
  });
const traefikService = (spec: object) => object('traefik.io/v1alpha1', 'TraefikService', spec);
const traefikRoute = (weights: unknown[]) =>
  object('traefik.containo.us/v1alpha1', 'IngressRouteUDP', { routes: [{ services: each(weights) }] });
const knative = (percents: unknown[]) =>
  object('serving.knative.dev/v1', 'Service', { traffic: each(percents, 'percent') });
const rollout = (canary: object) => object('argoproj.io/v1alpha1', 'Rollout', { strategy: { canary } });
const flagger = (analysis: object, spec = {}) =>
  object('flagger.app/v1beta1', 'Canary', { analysis, ...spec });
const kuma = (weights: unknown[]) =>
  object('kuma.io/v1alpha1', 'MeshTCPRoute', {
    to: [{ rules: [{ default: { backendRefs: each(weights) } }] }],
  });
const kumaLegacy = (weights: unknown[]) =>
  object('kuma.io/v1alpha1', 'TrafficRoute', { conf: { http: [{ split: each(weights) }] } });
const nginx = (
  canary: unknown,
  weight: unknown,
  total?: unknown,
  prefix = 'nginx.ingress.kubernetes.io',
) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: {
    name: 'r',
    annotations: {
      [`${prefix}/canary`]: canary,
      [`${prefix}/canary-weight`]: weight,
      [`${prefix}/canary-weight-total`]: total,
    },
  },
});
const experiment = { experiment: { templates: [{ weight: 5 }] } };

const FAULTS: [object, RegExp][] = [
  [oci([60, 30]), /destinations: weights total 90 \(60 \+ 30\); OCI needs exactly 100.*67 \+ 33/],
  [oci([0, 0]), /total 0 .*50 \+ 50/],
  [oci([50]), /the only weight is 50/],
  [oci([100, _]), /destinations\[1\]\.weight: OCI needs a weight/],
  [oci([101]), /101 is not a weight.*from 0 to 100/],
  [oci(['100']), /without quotes/],
  [ociGateway([50]), /weight 50; OCI may refuse/],
  [ociGateway([50, 50]), /takes one destination/],
  [istio([0, 0]), /every weight is 0, so Istio/],
  [istio([_, _]), /0 or left out/],
  [istio([_, 10]), /route\[0\]\.weight: .*no traffic.*90 is left/],
  [istio([-1]), /-1 is not a weight/],
  [virtualService({ http: [{ mirrorPercentage: { value: 100.5 } }] }), /100.5 is not/],
  [distribute({ 'a/*': 70, 'b/*': 20 }), /portLevelSettings\[0\].*\.to: weights total 90/],
  [distribute({ 'a/*': 100, 'b/*': 0 }), /to\[b\/\*\]: 0 is not.*from 1 to 100/],
  [distribute({ 'a/b/*': 50, 'a/*': 50 }), /a\/\* and a\/b\/\* overlap/],
  [localities({ distribute: [{ from: '*' }, { from: 'a' }] }), /\* and a overlap/],
  [
    localities({ distribute: [{ from: 'a', to: { a: 100 } }], failover: [{ from: 'a', to: 'b' }] }),
    /exclude each other/,
  ],
  ...['HTTPRoute', 'GRPCRoute', 'TCPRoute', 'TLSRoute', 'UDPRoute'].map((kind): [object, RegExp] => [
    gateway([0], kind),
    /no backend gets/,
  ]),
  [gateway([0, 0], 'HTTPRoute', 'policy.linkerd.io/v1beta3'), /no backend gets/],
  [gateway([1_000_001]), /from 0 to 1000000/],
  [smi('v1alpha1', ['0m', 0]), /every weight is 0/],
  [smi('v1alpha1', ['half']), /use a quantity/],
  [smi('v1alpha2', ['500m', 1]), /"500m" is not/],
  [smi('v1alpha4', [0.5, 1]), /0.5 is not/],
  [smi('v1alpha4', [-1, 1]), /-1 is not/],
  [appMesh([60, 60]), /total 120.*at most 100/],
  [appMesh([0, 0]), /every weight is 0/],
  [openShift([0]), /503/],
  [openShift([1, 257]), /alternateBackends\[0\]\.weight: 257/],
  [contour([20, _]), /no traffic/],
  [contour([_], [0]), /mirrors 100%/],
  [contour([_], [101]), /101 is not/],
  [contour([_], [_, _]), /2 mirrors/],
  [traefikService({ weighted: { services: each([0]) } }), /503/],
  [traefikService({ mirroring: { mirrors: each([150], 'percent') } }), /150 is not/],
  [traefikRoute([0, 0]), /no server/],
  [knative([50, 40]), /total 90/],
  [knative([_]), /the only weight is 0/],
  [
    rollout({ steps: each([20, 120], 'setWeight') }),
    /steps\[1\]\.setWeight: setWeight 120 is outside 0 to 100/,
  ],
  [
    rollout({ steps: each([60], 'setWeight'), trafficRouting: { nginx: {}, maxTrafficWeight: 50 } }),
    /0 to 50/,
  ],
  [rollout({ trafficRouting: { istio: {}, maxTrafficWeight: 1000 } }), /only with nginx or plugins/],
  [rollout({ steps: [experiment] }), /needs trafficRouting/],
  [flagger({ maxWeight: 50 }), /never advances/],
  [flagger({ maxWeight: 150, stepWeight: 10 }), /never reaches maxWeight 150/],
  [flagger({ stepWeights: [0, 50] }), /starts at 0/],
  [flagger({ stepWeights: [10, 10, 50] }), /stepWeights\[1\].*from 10 to 10/],
  [flagger({ stepWeights: [10, 50, 30] }), /from 50 to 30/],
  [flagger({ stepWeights: [10, 50], stepWeight: 5 }), /overrides/],
  [flagger({ stepWeights: [10, 80], maxWeight: 50 }), /gets 80%/],
  [flagger({ stepWeight: 10, stepWeightPromotion: -5 }), /-5 is not/],
  [kuma([0]), /drops every backend/],
  [kumaLegacy([0, 0]), /Kuma refuses/],
  [kumaLegacy([_]), /needs a weight/],
  [nginx('true', '10.0'), /"10.0" as 0.*write "10"/],
  [nginx('true', '0.5'), /"0.5" as 0.*canary-weight: "5" and canary-weight-total: "1000"/],
  [nginx('true', '10%'), /write "10"/],
  [nginx('true', '-5'), /"-5" as 0/],
  [nginx('true', '5', '10'), /gets 5%.*canary-weight: "50"/],
  [nginx('true', '5', '1k'), /"1k" as 100/],
  [nginx('true', '150'), /all the traffic/],
  [nginx(_, '10'), /ordinary Ingress/],
  [nginx('yes', '10'), /ordinary Ingress/],
];

const NEAR_MISSES: object[] = [
  oci([100, 0]),
  ociGateway([_]),
  ociGateway([100]),
  istio([997, 3]),
  istio([0]),
  istio([_]),
  istio([100, 0]),
  istio([]),
  virtualService({ http: [{ redirect: {} }, { mirrorPercentage: { value: 0.5 } }] }),
  distribute({ 'a/b/*': 50, 'a/bc/*': 50 }),
  localities({
    distribute: [
      { from: 'a/b/*', to: { a: 100 } },
      { from: 'a/*', to: { b: 100 } },
    ],
  }),
  gateway([_, 0]),
  gateway([null, 0]),
  gateway([90, _]),
  gateway([70, 30, 0]),
  smi('v1alpha1', ['500m', '0m']),
  smi('v1alpha3', [500, 500]),
  appMesh([1]),
  appMesh([1, 1]),
  openShift([_, 0]),
  openShift([0, _]),
  openShift([256, 256]),
  contour([0, 0]),
  contour([_, _]),
  contour([_], [20]),
  contour([50, 50], [_]),
  traefikRoute([0]),
  traefikRoute([_, 0]),
  knative([]),
  knative([100, _]),
  rollout({ steps: each([80, 20, 0], 'setWeight') }),
  rollout({
    steps: [{ setWeight: 500 }, experiment],
    trafficRouting: { plugins: {}, maxTrafficWeight: 1000 },
  }),
  flagger({ stepWeight: 7, maxWeight: 50 }),
  flagger({ iterations: 10 }),
  flagger({}, { provider: 'kubernetes' }),
  flagger({}, { skipAnalysis: true }),
  flagger({ stepWeights: [10, 50, 50], maxWeight: 150 }),
  kuma([_, 0]),
  kumaLegacy([1, 0]),
  nginx('true', '0'),
  nginx('false', '0'),
  nginx('True', '100'),
  nginx('true', '150', '1000'),
  nginx('true', _),
  { ...oci([1]), apiVersion: 'example.com/v1' },
  { ...istio([0, 0]), apiVersion: 'appmesh.k8s.aws/v1beta2' },
  { ...knative([1]), apiVersion: 'v1' },
  virtualService({ http: 'none', tcp: [null, 3, { route: {} }] }),
];

t.test('each router is judged by its own arithmetic', async (t) => {
  for (const [route, expected] of FAULTS) {
    const { findings, undecided } = await judge(route, { rule });
    const said = findings.map(({ path, message, fix }) => `${path}: ${message} ${fix}`);
    t.ok(said.length === 1 && undecided.length === 0 && expected.test(said.join()), `${expected}`, {
      said,
      undecided,
    });
  }
  for (const route of NEAR_MISSES) t.same(await judge(route, { rule }), SILENT, JSON.stringify(route));
});

t.test('a deny policy denies only what is certain', async (t) => {
  const policy = { rules: { [rule]: 'deny' } };
  const { findings } = await judge([oci([90]), ociGateway([90]), istio([90, _]), kuma([0])], {
    rule,
    policy,
  });
  t.same(
    findings.map(({ action }) => action),
    ['deny', 'warn', 'warn', 'warn'],
  );
});

t.test("a controller's serializer may leave out a weight of 0", async (t) => {
  const ownerReferences = [
    { apiVersion: 'flagger.app/v1beta1', kind: 'Canary', name: 'c', controller: true },
  ];
  t.same(await judge({ ...istio([100, _]), metadata: { name: 'r', ownerReferences } }, { rule }), SILENT);
});

t.test('options', async (t) => {
  const policy = { rules: { [rule]: { percentages: true, nginxPrefix: 'edge.example.com' } } };
  t.match((await judge(gateway([90, _]), { rule, policy })).findings, [
    { message: /total 91 \(90 \+ 1\).*99%, 1%/ },
  ]);
  t.same(await judge([gateway([_, _]), gateway([20]), istio([80, 20])], { rule, policy }), SILENT);
  t.equal((await judge(nginx('true', 'x', _, 'edge.example.com'), { rule, policy })).findings.length, 1);
});

t.test('the weights that a fix suggests pass', async (t) => {
  const lists = fc.array(fc.integer({ min: 0, max: 100 }), { minLength: 1, maxLength: 15 });
  const property = fc.asyncProperty(lists, async (weights) => {
    const [finding] = (await judge(oci(weights), { rule })).findings;
    const fixed = finding ? finding.fix.split('such as ')[1].split(' + ').map(Number) : weights;
    return fixed.length === weights.length && fixed.reduce((sum, weight) => sum + weight) === 100;
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 100 }));
});
