// What schemas do not say: the commonest of the API server's own checks. A dry run is the complete answer.
import type {
  RbacV1Subject,
  V1LabelSelectorRequirement,
  V1NetworkPolicyPeer,
  V1DeploymentStrategy,
  V1HTTPIngressPath,
  V1IngressServiceBackend,
  V1PodDisruptionBudgetSpec,
  V1PolicyRule,
  V1RollingUpdateDeployment,
  V1Secret,
  V1ServicePort,
  V1ServiceSpec,
  V2HorizontalPodAutoscalerSpec,
} from '@kubernetes/client-node';
import { childOf, valueAt } from '../../kube/edits.ts';
import { type Field, fieldsAt, formatPath, type PathSegments } from '../../kube/field-path.ts';
import {
  dataKey,
  dnsLabel,
  ifSet,
  labelValue,
  notNegative,
  portNumber,
  portNumberOrName,
  qualifiedName,
  subdomain,
} from '../../kube/name-forms.ts';
import { hadNull } from '../../kube/null-fields.ts';
import type { KubeObject, Labels, Metadata } from '../../kube/object.ts';
import { isEmptySelector, type LabelSelector, selects } from '../../kube/selector.ts';
import { eitherOf, someOf } from '../../util/phrases.ts';
import type { Flaw } from './schema-faults.ts';

/** The field that is wrong, where that is not the one that was tested, and what is wrong with it. */
type Problem =
  string | readonly [field: PathSegments, problem: string, more?: Partial<Pick<Flaw, 'certainty' | 'fix'>>];

/** A pattern for `fieldsAt`, which ends in `{}` to test the keys of a map, and the test of each field there. */
export type Constraint = readonly [
  at: string,
  test: (value: never, object: KubeObject) => Problem | undefined | false,
];

/** The second item of a list with the same key as an earlier one. */
export function unique<T>(keyOf: (item: T) => unknown, field: string): (list: T[]) => Problem | undefined {
  return (list) => {
    const seen = new Set<unknown>();
    const index = list.map(keyOf).findIndex((key) => Boolean(key) && seen.size === seen.add(key).size);
    return index < 0 ? undefined : [[index, field], 'is used twice'];
  };
}

export const nameOfItem = ({ name }: { name?: string }): unknown => name;

export function labelsAt(at: string): Constraint[] {
  return [
    [`${at}{}`, qualifiedName],
    [`${at}.*`, labelValue],
  ];
}

export function selectorAt(at: string): Constraint[] {
  const takesValues = ({ operator = '' }: Partial<V1LabelSelectorRequirement>): boolean =>
    /^(Not)?In$/.test(operator);
  return [
    ...labelsAt(`${at}.matchLabels`),
    [`${at}.matchExpressions[].key`, qualifiedName],
    [`${at}.matchExpressions[].operator`, oneOf('In', 'NotIn', 'Exists', 'DoesNotExist')],
    [`${at}.matchExpressions[]`, requires('values', takesValues)],
  ];
}

export function metadataAt(at: string): Constraint[] {
  const size = (all: Labels): number =>
    Object.entries(all).reduce((sum, pair) => sum + Buffer.byteLength(pair.join('')), 0);
  return [
    ...labelsAt(`${at}.labels`),
    [`${at}.annotations{}`, (key: string) => qualifiedName(key.toLowerCase())],
    [`${at}.annotations`, (all: Labels) => size(all) > 256 * 1024 && 'may hold at most 256 KiB'],
  ];
}

export function requires(field: string, isNeeded: (holder: never) => unknown = () => true): Constraint[1] {
  return (holder) => {
    const value = childOf(holder, field);
    const isEmpty = value === undefined || value === '' || (Array.isArray(value) && value.length === 0);
    return isEmpty && Boolean(isNeeded(holder)) && [[field], 'is required'];
  };
}

function oneOf(...choices: string[]): Constraint[1] {
  return (value: string) => !choices.includes(value) && `must be ${eitherOf(choices)}`;
}

/** For a map that must hold exactly one of some fields. */
export function withOneOf(...fields: string[]): Constraint[1] {
  return (holder: object) =>
    fields.filter((field) => field in holder).length !== 1 && `must have exactly one of ${someOf(fields, 5)}`;
}

const atMost =
  (longest: number) =>
  (name: string): Problem | false =>
    name.length > longest && `has ${name.length} characters, and may have ${longest}`;

const RBAC = 'rbac.authorization.k8s.io';

const SELECTOR: Constraint[] = [
  ['', requires('spec')],
  ...selectorAt('spec.selector'),
  ['spec.selector', (selector: LabelSelector) => isEmptySelector(selector) && 'must not be empty'],
  [
    'spec.selector',
    (selector: LabelSelector, object) =>
      !selects(selector, valueAt(object.spec, 'template', 'metadata', 'labels') as Labels) &&
      "does not match the template's labels",
  ],
  ['spec.replicas|minReadySeconds|revisionHistoryLimit', notNegative],
];

const isZero = (count: unknown): boolean => count === 0 || count === '0%';
const countOrPercent = (value: unknown): Problem | undefined =>
  typeof value === 'number'
    ? notNegative(value)
    : /^\d+%$/.test(String(value))
      ? undefined
      : 'must be a number with no quotes, or a percentage';

const KEYS: Constraint[] = [
  ['metadata.name', subdomain],
  ['data|binaryData|stringData{}', dataKey],
];

const BINDING: Constraint[] = [
  ['roleRef.apiGroup', (group: string) => group !== '' && group !== RBAC && `must be ${RBAC}`],
  ['subjects[].kind', oneOf('ServiceAccount', 'User', 'Group')],
  [
    'subjects[]',
    ({ kind, apiGroup }: RbacV1Subject) =>
      kind === 'ServiceAccount' && Boolean(apiGroup) && [['apiGroup'], 'must be empty for a ServiceAccount'],
  ],
  [
    'subjects[]',
    ({ kind, name = '' }: Partial<RbacV1Subject>) =>
      kind === 'ServiceAccount' &&
      name !== '' &&
      subdomain(name) !== undefined && [['name'], 'is no name of a ServiceAccount'],
  ],
];

const ROLE: Constraint[] = ['apiGroups', 'resources'].map((field) => [
  'rules[]',
  requires(field, ({ nonResourceURLs }: V1PolicyRule) => !nonResourceURLs?.length),
]);

const WEBHOOKS: Constraint[] = [
  ['webhooks', unique(nameOfItem, 'name')],
  [
    'webhooks[].name',
    (name: string) =>
      subdomain(name) ?? (name.split('.').length < 3 && 'must be a domain with three parts or more'),
  ],
  ['webhooks[].clientConfig', withOneOf('url', 'service')],
  [
    'webhooks[].timeoutSeconds',
    (seconds: number) => (seconds < 1 || seconds > 30) && 'must be between 1 and 30',
  ],
  ...['operations', 'apiGroups', 'apiVersions', 'resources'].map((field): Constraint => [
    'webhooks[].rules[]',
    requires(field),
  ]),
  ...selectorAt('webhooks[].namespaceSelector|objectSelector'),
];

const POD_SECURITY_LEVELS = ['enforce', 'audit', 'warn'].map((mode): Constraint => [
  `metadata.labels[pod-security.kubernetes.io/${mode}]`,
  oneOf('privileged', 'baseline', 'restricted'),
]);

/** By `Kind.group`. */
export const CONSTRAINTS: Readonly<Record<string, readonly Constraint[]>> = {
  'Namespace.': [['metadata.name', dnsLabel], ...POD_SECURITY_LEVELS],
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOKS,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOKS,
  'ServiceAccount.': [['metadata.name', subdomain]],
  'ConfigMap.': KEYS,
  'Secret.': [
    ...KEYS,
    [
      '',
      ({ type, data, stringData }: V1Secret) => {
        const keys = {
          'kubernetes.io/tls': ['tls.crt', 'tls.key'],
          'kubernetes.io/dockerconfigjson': ['.dockerconfigjson'],
        }[type ?? ''];
        const lacking = keys?.find(
          (key) =>
            (data?.[key] ?? stringData?.[key]) === undefined &&
            !hadNull(data, key) &&
            !hadNull(stringData, key),
        );
        return lacking !== undefined && [['data', lacking], 'is required for this type'];
      },
    ],
  ],
  'Service.': [
    ['metadata.name', dnsLabel],
    ['', requires('spec')],
    [
      'spec',
      requires(
        'ports',
        ({ type, clusterIP, clusterIPs }: V1ServiceSpec) =>
          type !== 'ExternalName' && (clusterIP ?? clusterIPs?.[0]) !== 'None',
      ),
    ],
    [
      'spec.ports',
      (ports: V1ServicePort[]) =>
        ports.length > 1 &&
        ports.some(({ name }) => !name) && [
          [ports.findIndex(({ name }) => !name), 'name'],
          'is required where there are several ports',
        ],
    ],
    ['spec.ports', unique(nameOfItem, 'name')],
    ['spec.ports', unique(({ port, protocol }: V1ServicePort) => `${port} ${protocol || 'TCP'}`, 'port')],
    ['spec.ports[].name', ifSet(dnsLabel)],
    ['spec.ports[].port', portNumber],
    ['spec.ports[].targetPort', ifSet(portNumberOrName)],
    [
      'spec.ports[].nodePort',
      (port: number, { spec }) =>
        port !== 0 &&
        (childOf(spec, 'type') || 'ClusterIP') === 'ClusterIP' &&
        'needs the type NodePort or LoadBalancer',
    ],
    [
      'spec',
      ({ type = '', clusterIP }: V1ServiceSpec) =>
        clusterIP === 'None' &&
        /^(NodePort|LoadBalancer)$/.test(type) && [['clusterIP'], `cannot be None with the type ${type}`],
    ],
    ...labelsAt('spec.selector'),
  ],
  'PersistentVolumeClaim.': [
    ['metadata.name', subdomain],
    ['', requires('spec')],
    ['spec', requires('accessModes')],
    [
      'spec',
      (spec: object) =>
        valueAt(spec, 'resources', 'requests', 'storage') === undefined && [
          ['resources', 'requests', 'storage'],
          'is required',
        ],
    ],
    ['spec.accessModes[]', oneOf('ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod')],
  ],
  'Deployment.apps': [
    ['metadata.name', subdomain],
    ...SELECTOR,
    [
      'spec.strategy',
      ({ type, rollingUpdate }: V1DeploymentStrategy) =>
        type === 'Recreate' &&
        rollingUpdate !== undefined && [['rollingUpdate'], 'cannot be set with the type Recreate'],
    ],
    ['spec.strategy.rollingUpdate.*', countOrPercent],
    [
      'spec.strategy.rollingUpdate',
      ({ maxSurge, maxUnavailable }: V1RollingUpdateDeployment) =>
        isZero(maxSurge) && isZero(maxUnavailable) && 'cannot have both numbers at 0',
    ],
  ],
  'StatefulSet.apps': [['metadata.name', subdomain], ...SELECTOR],
  'DaemonSet.apps': [['metadata.name', subdomain], ...SELECTOR],
  'Job.batch': [
    ['metadata.name', subdomain],
    ['metadata.name', (name: string, { spec }) => !childOf(spec, 'manualSelector') && atMost(63)(name)],
    ['', requires('spec')],
    ['spec.backoffLimit|completions|parallelism|ttlSecondsAfterFinished|activeDeadlineSeconds', notNegative],
  ],
  'CronJob.batch': [
    ['metadata.name', subdomain],
    ['metadata.name', atMost(52)],
    ['', requires('spec')],
    [
      'spec.schedule',
      (schedule: string) =>
        !/^(@|(CRON_)?TZ=)/.test(schedule) &&
        schedule.trim().split(/\s+/).length !== 5 &&
        'must have five fields',
    ],
  ],
  'Ingress.networking.k8s.io': [
    ['metadata.name', subdomain],
    ['spec.rules[].host', ifSet((host) => subdomain(String(host).replace(/^\*\./, '')))],
    [
      'spec.rules[].http.paths[]',
      ({ path = '', pathType = '' }: Partial<V1HTTPIngressPath>) =>
        /^(Prefix|Exact)$/.test(pathType) && !path.startsWith('/') && [['path'], 'must start with a slash'],
    ],
    [
      'spec.rules[].http.paths[]',
      // Older releases' schemas do not say so. Charts leave it null for their user to fill in.
      (path: Partial<V1HTTPIngressPath>) =>
        !path.pathType && [
          ['pathType'],
          'is required',
          {
            certainty: hadNull(path, 'pathType') ? 'likely' : 'certain',
            fix: 'set pathType: ImplementationSpecific on that path, which matches as older Ingresses did',
          },
        ],
    ],
    ['spec.rules[].http.paths[].backend', withOneOf('service', 'resource')],
    ['spec.rules[].http.paths[].backend.service.name', dnsLabel],
    [
      'spec.rules[].http.paths[].backend.service',
      ({ port }: V1IngressServiceBackend) =>
        Boolean(port?.name) === Boolean(port?.number) && [['port'], 'needs either a name or a number'],
    ],
  ],
  'NetworkPolicy.networking.k8s.io': [
    ['metadata.name', subdomain],
    ...['spec.podSelector', 'spec.ingress|egress[].from|to[].podSelector|namespaceSelector'].flatMap(
      selectorAt,
    ),
    [
      'spec.ingress|egress[].from|to[]',
      ({ podSelector, namespaceSelector, ipBlock }: V1NetworkPolicyPeer) =>
        !(podSelector ?? namespaceSelector ?? ipBlock) && 'must have a selector or an ipBlock',
    ],
    ['spec.ingress|egress[].ports[].port', portNumberOrName],
    ['spec.policyTypes[]', oneOf('Ingress', 'Egress')],
  ],
  'HorizontalPodAutoscaler.autoscaling': [
    ['metadata.name', subdomain],
    ['spec.metrics[].type', oneOf('Resource', 'ContainerResource', 'Pods', 'Object', 'External')],
    ['spec.metrics[].*.target.type', oneOf('Utilization', 'Value', 'AverageValue')],
    [
      'spec',
      ({ minReplicas = 1, maxReplicas = 1 }: Partial<V2HorizontalPodAutoscalerSpec>) =>
        maxReplicas < Math.max(minReplicas, 1) && [
          ['maxReplicas'],
          'must be at least minReplicas, and at least 1',
        ],
    ],
  ],
  'PodDisruptionBudget.policy': [
    [
      'spec',
      ({ minAvailable, maxUnavailable }: V1PodDisruptionBudgetSpec) =>
        minAvailable !== undefined &&
        maxUnavailable !== undefined &&
        'cannot have both minAvailable and maxUnavailable',
    ],
    ['spec.minAvailable|maxUnavailable', countOrPercent],
    ...selectorAt('spec.selector'),
  ],
  [`Role.${RBAC}`]: ROLE,
  [`ClusterRole.${RBAC}`]: ROLE,
  [`RoleBinding.${RBAC}`]: [...BINDING, ['roleRef.kind', oneOf('Role', 'ClusterRole')]],
  [`ClusterRoleBinding.${RBAC}`]: [
    ...BINDING,
    ['roleRef.kind', oneOf('ClusterRole')],
    ['subjects[]', requires('namespace', ({ kind }: RbacV1Subject) => kind === 'ServiceAccount')],
  ],
};

export const OF_EVERY_KIND: readonly Constraint[] = [
  ['metadata', requires('name', ({ generateName }: Metadata) => !generateName)],
  ['metadata.namespace', dnsLabel],
  ...metadataAt('metadata'),
];

export function flawsUnder(constraints: readonly Constraint[], root: Field, object: KubeObject): Flaw[] {
  const flaws: Flaw[] = [];
  for (const [at, test] of constraints) {
    const isOfKeys = at.endsWith('{}');
    for (const { path, value } of fieldsAt(root, isOfKeys ? at.slice(0, -2) : at)) {
      for (const tested of isOfKeys ? Object.keys(value as object) : [value]) {
        const found = test(tested as never, object);
        if (found) flaws.push(isOfKeys ? keyFlaw(path, String(tested), found, object) : flawAt(path, found));
      }
    }
  }
  return flaws;
}

function flawAt(holder: PathSegments, found: Problem): Flaw {
  const [below, problem, more] = typeof found === 'string' ? [[], found] : found;
  const path = [...holder, ...below];
  return {
    path,
    problem,
    fix: `${problem.startsWith('is required') ? 'set' : 'correct'} ${formatPath(path)}`,
    ...more,
  };
}

function keyFlaw(map: PathSegments, key: string, found: Problem, { kind }: KubeObject): Flaw {
  const problem = typeof found === 'string' ? found : found[1];
  // A bad line of an env file becomes a key of its Secret, and may well be a password.
  return kind === 'Secret' && map[0] !== 'metadata'
    ? { path: map, problem: `has a key that ${problem}`, fix: 'correct that key' }
    : flawAt([...map, key], `is a key that ${problem}`);
}
