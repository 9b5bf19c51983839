// Rules of the kind that teams write, and Deployments that pass and fail each of them.
import { deployment } from '../support/deployments.ts';

const POD = 'object.spec.template.spec';

export const COMMON_RULES: Record<string, string> = {
  replicas: 'object.spec.replicas >= 2 && object.spec.replicas <= 10',
  quorum: 'object.spec.replicas % 2 == 1',
  owner: `has(object.metadata.labels) && 'team' in object.metadata.labels`,
  'known-tier': `object.metadata.?labels[?'tier'].orValue('') in ['web', 'data']`,
  'tier-is-set': `object.metadata.?labels.tier == optional.of('web')`,
  'name-form': `object.metadata.name.matches('^[a-z]+-(api|worker)$') && size(object.metadata.name) <= 20`,
  'no-latest': `${POD}.containers.all(c, c.image.contains(':') && !c.image.endsWith(':latest'))`,
  registry: `(${POD}.containers + ${POD}.?initContainers.orValue([])).all(c,
    ['registry.example.com/', 'mirror.example.com/'].exists(r, c.image.startsWith(r)))`,
  'release-tag': `${POD}.containers.all(c, c.image.find(':[^/]+$').matches(r'^:v?\\d+\\.\\d+'))`,
  'memory-limit': `${POD}.containers.all(c, has(c.resources.limits) && has(c.resources.limits.memory) &&
    !quantity(c.resources.limits.memory).isGreaterThan(quantity('2Gi')))`,
  'cpu-total': `${POD}.containers.map(c,
    quantity(c.resources.?requests.cpu.orValue('0')).asApproximateFloat()).sum() <= 1.5`,
  unprivileged: `!${POD}.containers.exists(c, c.?securityContext.privileged.orValue(false))`,
  'drops-all': `${POD}.containers.all(c, 'ALL' in c.?securityContext.capabilities.drop.orValue([]))`,
  capabilities: `${POD}.containers.all(c,
    sets.contains(['NET_BIND_SERVICE'], c.?securityContext.capabilities.add.orValue([])))`,
  'no-host-path': `!has(${POD}.volumes) || ${POD}.volumes.all(v, !has(v.hostPath))`,
  probe: `has(${POD}.containers[0].readinessProbe)`,
  'one-http-port': `${POD}.containers.exists_one(c, has(c.ports) && c.ports.exists(p, p.containerPort == 8080))`,
  'no-inline-password': `${POD}.containers.all(c,
    c.?env.orValue([]).filter(e, e.name.lowerAscii().contains('password') && has(e.value)).size() == 0)`,
  'selector-is-app': `object.spec.selector.matchLabels == {'app': object.metadata.name.split('-')[0]}`,
  timeout: `duration(object.metadata.?annotations[?'example.com/timeout'].orValue('0s')) <= duration('5m')`,
  'spread-in-production': `namespaceObject.metadata.labels[?'env'].orValue('') == 'production'
    ? has(${POD}.topologySpreadConstraints) : true`,
  'team-is-fixed': `request.operation != 'UPDATE' || object.metadata.?labels.team == oldObject.metadata.?labels.team`,
  'gentle-scaling': 'oldObject == null || object.spec.replicas <= oldObject.spec.replicas * 2',
  'admins-only-in-production': `request.namespace != 'production' || 'release' in request.userInfo.groups`,
};

function made(name: string, replicas: number, metadata: object, pod: object) {
  const base = deployment(name.split('-')[0]!, replicas);
  return {
    ...base,
    metadata: { name, ...metadata },
    spec: { ...base.spec, template: { ...base.spec.template, spec: pod } },
  };
}

export const CAREFUL = made(
  'shop-api',
  3,
  { labels: { team: 'pay', tier: 'web', constructor: 'x' }, annotations: { 'example.com/timeout': '90s' } },
  {
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' }],
    volumes: [{ name: 'scratch', emptyDir: {} }],
    containers: [
      {
        name: 'app',
        image: 'registry.example.com/shop:v1.4.2',
        ports: [{ containerPort: 8080 }],
        env: [{ name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }],
        readinessProbe: { httpGet: { port: 8080 } },
        resources: { requests: { cpu: '500m' }, limits: { memory: '2048Mi' } },
        securityContext: { capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] } },
      },
    ],
  },
);

export const CARELESS = made(
  'shop-api',
  12,
  { labels: { team: 'ads', tier: 'batch' }, annotations: { 'example.com/timeout': '1h' } },
  {
    volumes: [{ name: 'host', hostPath: { path: '/var/run' } }],
    initContainers: [{ name: 'init', image: 'busybox' }],
    containers: [1, 2].map((cpu) => ({
      name: `app-${cpu}`,
      image: 'registry.example.com:5000/shop:latest',
      ports: [{ containerPort: 8080, protocol: cpu === 1 ? 'TCP' : 'UDP' }],
      env: [{ name: 'DB_Password', value: 'x' }],
      resources: { requests: { cpu }, limits: { memory: '2.2G' } },
      securityContext: { privileged: true, capabilities: { add: ['SYS_ADMIN'] } },
    })),
  },
);

export const BARE = deployment('bare-bones', 1);
