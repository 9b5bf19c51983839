// Where Ingresses and routers send traffic.
import { childOf } from '../../kube/edits.ts';
import type { KubeObject } from '../../kube/object.ts';
import { hasOtherCertificates, sendsNothingOn } from './ingresses.ts';
import { serviceOfHost } from './istio-hosts.ts';
import {
  CLUSTER_ISSUER,
  custom,
  GATEWAY,
  INGRESS_CLASS,
  ISSUER,
  ISTIO_GATEWAY,
  LISTENER_SET,
  OCI_DEPLOYMENT,
  OCI_SERVICE,
  type Referent,
  REVISION,
  SECRET,
  SERVICE,
  traefikServiceOf,
  VIRTUAL_NODE,
} from './referents.ts';
import { type Holder, type Referrer, referrers, type Row } from './row.ts';

/** A canary often has its place in a route before it exists. */
const getsNothing = ({ weight, percent }: Holder): boolean => (weight ?? percent) === 0;

function backend(at: string, more?: Partial<Row>): Row {
  const consequence = 'the traffic that is sent there fails';
  return { at, name: 'name', to: [SERVICE], port: 'port', consequence, unless: getsNothing, ...more };
}

function inMesh(at: string, field: string, to: Row['to']): Row {
  return backend(at, { name: `${field}.name`, namespace: `${field}.namespace`, to, port: undefined });
}

function ingressBackend(at: string, name: string, port: string): Row {
  return backend(at, { name, port, unless: sendsNothingOn });
}

function issuerIn(annotation: string, to: Row['to']): Row {
  const consequence = 'no certificate will be issued';
  const unless = (annotations: Holder): unknown =>
    annotations['cert-manager.io/issuer-group'] ?? annotations['cert-manager.io/issuer-kind'];
  return { at: 'metadata.annotations', name: `[${annotation}]`, to, consequence, unless };
}

const ISSUER_ROWS = [
  issuerIn('cert-manager.io/issuer', [ISSUER]),
  issuerIn('cert-manager.io/cluster-issuer', [CLUSTER_ISSUER]),
];
const NO_CERTIFICATE = 'its hosts are not served with their certificate';

const INGRESS_ROWS: readonly Row[] = [
  ...['spec.defaultBackend|backend', 'spec.rules[].http.paths[].backend'].flatMap((at) => [
    ingressBackend(at, 'service.name', 'service.port.number|name'),
    ingressBackend(at, 'serviceName', 'servicePort'),
  ]),
  {
    at: 'spec',
    name: 'ingressClassName',
    to: [INGRESS_CLASS],
    orDefault: true,
    consequence: 'no controller serves the Ingress',
    // The field comes first. Only in its absence does the annotation count.
    unless: ({ ingressClassName }, { object }) =>
      !ingressClassName && object.metadata.annotations?.['kubernetes.io/ingress.class'] !== undefined,
  },
  {
    at: 'spec.tls[]',
    name: 'secretName',
    to: [SECRET],
    consequence: "the Ingress's hosts are not served with their certificate",
    unless: ({ secretName }, { object }) => String(secretName).includes('/') || hasOtherCertificates(object),
  },
  {
    at: 'metadata.annotations',
    name: '[kubernetes.io/ingress.class]',
    to: [INGRESS_CLASS],
    consequence: 'no controller serves the Ingress',
    // A controller matches it with a flag of its own, and needs no IngressClass.
    onlyNearMiss: true,
    mayDoWithout: true,
    unless: (_, { object }) => childOf(object.spec, 'ingressClassName'),
  },
  ...ISSUER_ROWS,
];

const MIRROR = { consequence: 'no request is mirrored' };

/** `prefix` leads from the holder to the destination. */
function istioDestination(at: string, prefix: string, more?: Partial<Row>): Row {
  const fields = { name: `${prefix}host`, port: `${prefix}port.number`, subset: `${prefix}subset` };
  return backend(at, { ...fields, parse: serviceOfHost, ...more });
}

const ISTIO_ROWS: readonly Row[] = [
  istioDestination('spec.http|tcp|tls[].route[]', 'destination.'),
  istioDestination('spec.http[].mirrors[]', 'destination.', MIRROR),
  istioDestination('spec.http[].mirror', '', MIRROR),
  {
    at: 'spec',
    name: 'gateways[]',
    to: [ISTIO_GATEWAY],
    consequence: 'no gateway serves these routes',
    onlyNearMiss: true,
    parse: (written) => {
      const [first, name] = written.split('/');
      if (written === 'mesh' || written.includes('.')) return undefined;
      return name === undefined || first === '.' ? { name: name ?? first } : { name, namespace: first };
    },
  },
];

const BACKEND_REF = { kind: 'kind', group: 'group', namespace: 'namespace' };
const GATEWAY_ROWS: readonly Row[] = [
  {
    ...BACKEND_REF,
    at: 'spec.parentRefs[]',
    name: 'name',
    to: [GATEWAY, LISTENER_SET, SERVICE],
    consequence: 'the route will get no traffic from it',
    reportedBy: 'route-attachment',
  },
  backend('spec.rules[].backendRefs[]', BACKEND_REF),
  backend('spec.rules[].filters[].requestMirror.backendRef', { ...BACKEND_REF, ...MIRROR }),
];

const GATEWAY_CLASS = custom('GatewayClass.gateway.networking.k8s.io', 'v1 v1beta1', {
  isShared: true,
  comesWithOperator: true,
});

const ROWS_OF_GATEWAY: readonly Row[] = [
  {
    at: 'spec',
    name: 'gatewayClassName',
    to: [GATEWAY_CLASS],
    consequence: 'no controller serves the Gateway',
  },
  {
    ...BACKEND_REF,
    at: 'spec.listeners[].tls.certificateRefs[]',
    name: 'name',
    to: [SECRET],
    consequence: NO_CERTIFICATE,
  },
  ...ISSUER_ROWS,
];

/** `api@internal` and `name@file` belong to other providers. */
const isOfAnotherProvider = ({ name }: Holder): boolean => String(name).includes('@');

const TRAEFIK_GROUPS = ['traefik.io', 'traefik.containo.us'];

const ofTraefik = (kind: string, group: string): Referent =>
  custom(`${kind}.${group}`, 'v1alpha1', { isShared: true });

export const MIDDLEWARES = TRAEFIK_GROUPS.map((group) => ofTraefik('Middleware', group));

function traefik(group: string): Referrer[] {
  const own = (at: string, kind: string, consequence: string): Row => ({
    at,
    name: 'name',
    namespace: 'namespace',
    to: [ofTraefik(kind, group)],
    consequence,
    unless: isOfAnotherProvider,
  });
  const tls: Row[] = [
    { at: 'spec.tls', name: 'secretName', to: [SECRET], consequence: NO_CERTIFICATE },
    { ...own('spec.tls.options', 'TLSOption', 'Traefik drops the route'), onlyNearMiss: true },
  ];
  const row = (at: string): Row =>
    backend(at, {
      to: [SERVICE, traefikServiceOf(group)],
      kind: 'kind',
      namespace: 'namespace',
      unless: (service) => getsNothing(service) || isOfAnotherProvider(service),
    });
  return [
    ...routers(group, 'v1alpha1', 'IngressRoute IngressRouteTCP IngressRouteUDP', [
      row('spec.routes[].services[]'),
    ]),
    ...referrers(
      group,
      'IngressRoute',
      own('spec.routes[].middlewares[]', 'Middleware', 'Traefik drops the route'),
      ...tls,
    ),
    ...referrers(group, 'IngressRouteTCP', ...tls),
    ...referrers(
      group,
      'Middleware',
      own('spec.chain.middlewares[]', 'Middleware', 'Traefik drops the routes that use it'),
      {
        at: 'spec.basicAuth|digestAuth',
        name: 'secret',
        to: [SECRET],
        consequence: 'Traefik drops the routes that use it',
      },
    ),
    ...routers(group, 'v1alpha1', 'TraefikService', [
      row('spec.weighted|highestRandomWeight.services[]'),
      row('spec.mirroring'),
    ]),
  ];
}

/** Knative makes a revision of each template, under the template's name or a numbered one. */
function isRevisionToCome(target: Holder, { object }: { object: KubeObject }): boolean {
  const { revisionName } = target;
  const named = ['template', 'metadata', 'name'].reduce(childOf, object.spec);
  return getsNothing(target) || revisionName === named || /-\d{5}$/.test(String(revisionName));
}

/** Kinds that are also read backwards, at one of these versions. */
function routers(group: string, versions: string, kinds: string, rows: readonly Row[]): Referrer[] {
  return referrers(group, kinds, ...rows).map((referrer) => ({ ...referrer, versions: versions.split(' ') }));
}

const OCI = 'servicemesh.oci.oracle.com';
const OCI_DESTINATIONS = 'spec.routeRules[].httpRoute|tcpRoute|tlsPassthroughRoute.destinations[]';

export const ROUTING_REFERRERS: readonly Referrer[] = [
  ...routers('networking.k8s.io', 'v1', 'Ingress', INGRESS_ROWS),
  // At admission such an Ingress arrives in the newer group.
  { group: 'extensions', kind: 'Ingress', resource: 'ingresses', rows: INGRESS_ROWS, webhook: 'none' },
  ...referrers('gateway.networking.k8s.io', 'Gateway', ...ROWS_OF_GATEWAY),
  ...routers('networking.istio.io', 'v1 v1beta1', 'VirtualService', ISTIO_ROWS),
  ...routers('gateway.networking.k8s.io', 'v1 v1beta1 v1alpha2', 'HTTPRoute', GATEWAY_ROWS),
  ...routers(
    'gateway.networking.k8s.io',
    'v1 v1alpha2',
    'GRPCRoute TCPRoute TLSRoute UDPRoute',
    GATEWAY_ROWS,
  ),
  ...routers('policy.linkerd.io', 'v1beta3 v1beta2', 'HTTPRoute', GATEWAY_ROWS),
  ...routers('split.smi-spec.io', 'v1alpha4 v1alpha3 v1alpha2 v1alpha1', 'TrafficSplit', [
    backend('spec.backends[]', { name: 'service' }),
  ]),
  ...routers('route.openshift.io', 'v1', 'Route', [
    backend('spec', {
      name: 'to.name',
      port: 'port.targetPort',
      podPorts: true,
      unless: ({ to }) => childOf(to, 'weight') === 0,
    }),
    backend('spec.alternateBackends[]'),
  ]),
  ...routers('projectcontour.io', 'v1', 'HTTPProxy', [
    backend('spec.routes[].services[]', { unless: undefined }),
    backend('spec.tcpproxy.services[]', { unless: undefined }),
  ]),
  ...TRAEFIK_GROUPS.flatMap(traefik),
  ...routers('argoproj.io', 'v1alpha1', 'Rollout', [
    backend('spec.strategy.canary|blueGreen', {
      name: 'stableService|canaryService|activeService|previewService',
      consequence: 'Argo Rollouts marks the Rollout as invalid',
    }),
  ]),
  ...referrers(
    OCI,
    'VirtualServiceRouteTable',
    inMesh(OCI_DESTINATIONS, 'virtualDeployment.ref', [OCI_DEPLOYMENT]),
  ),
  ...referrers(
    OCI,
    'IngressGatewayRouteTable',
    inMesh(OCI_DESTINATIONS, 'virtualService.ref', [OCI_SERVICE]),
  ),
  ...referrers(
    'appmesh.k8s.aws',
    'VirtualRouter',
    inMesh(
      'spec.routes[].httpRoute|http2Route|grpcRoute|tcpRoute.action.weightedTargets[]',
      'virtualNodeRef',
      [VIRTUAL_NODE],
    ),
  ),
  ...referrers(
    'serving.knative.dev',
    'Service Route',
    backend('spec.traffic[]', { name: 'revisionName', to: [REVISION], unless: isRevisionToCome }),
  ),
];
