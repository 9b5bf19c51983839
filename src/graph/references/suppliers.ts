// The table of what makes objects that nobody applies.
import { editOf, flowYaml, setField, type Step } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { customType, objectsWithFields } from '../../facts/custom-resources.ts';
import type { Fact } from '../../facts/fact.ts';
import { ObjectSet } from '../../facts/object-set.ts';
import { statefulSets } from '../../facts/workloads.ts';
import { memoized } from '../../kube/indexing.ts';
import { groupOf, kindIdOf, type KubeObject } from '../../kube/object.ts';
import { parsePath, valuesAt } from '../../kube/field-path.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { anyOf } from '../../util/patterns.ts';
import { secretProviderClassesOf } from './pod-rows.ts';

export interface Supplier {
  /** `Kind.group` */
  from: string;
  /** A kind. What is made lands in the supplier's namespace, or in every one if it has none. */
  makes: string;
  names(this: void, maker: KubeObject): unknown[];
  /** Undefined where the manifest does not say. */
  keys?(this: void, maker: KubeObject): unknown[] | undefined;
  /** The selectors of the namespaces that it supplies, one of which must match. With none it supplies every one. */
  into?(this: void, maker: KubeObject): unknown[];
  /** Why it will not make the object, though it may add keys to one that is there. */
  obstacle?(this: void, maker: KubeObject, context: Context): Obstacle | undefined;
  /** The labels and annotations that it puts on the object, which may ask a replicator to copy it. */
  marks?: string;
  /** The operator makes it for itself, so nobody is told to name it in place of another. */
  isInternal?: true;
  /** How to read the cluster's. Without it only those of the batch count, as they supply within moments. */
  fact?: Fact | { fields: readonly string[] };
}

export interface Obstacle {
  /** Completes "it does not exist, and ...". */
  problem: string;
  fix: Step[];
  isInDoubt?: boolean;
}

const has = (object: KubeObject, ...fields: string[]): boolean =>
  fields.some((field) => valuesAt(object, field).length > 0);
const annotation = ({ metadata }: KubeObject, wanted: RegExp): string[] =>
  Object.entries(metadata.annotations ?? {}).flatMap(([key, value]) => (wanted.test(key) ? value : []));

const ASKS_CERT_MANAGER = /^(cert-manager\.io\/(cluster-)?issuer|kubernetes\.io\/tls-acme)$/;

/** A maker of Secrets that the server may list. The first of the fields that it reads holds the name. */
function stored(from: string, versions: string, ...fields: string[]): Supplier {
  const type = customType(from, versions);
  const fact = objectsWithFields(type, fields, { id: `supplying-${type.resource}` });
  return { ...naming(from, fields[0]), fact };
}

/** A maker that counts only in the batch. */
function naming(from: string, field = 'metadata.name', makes = 'Secret'): Supplier {
  return { from, makes, names: (maker) => valuesAt(maker, field) };
}

/** For each kind, the names that an operator gives. `{}` is the name of its resource, and `-*` any ordinal. */
function operator(from: string, names: Record<string, string>, fact?: Supplier['fact']): Supplier[] {
  return Object.entries(names).map(([makes, patterns]) => ({
    from,
    makes,
    names: ({ metadata }) => patterns.replaceAll('{}', metadata.name ?? '').split(' '),
    fact,
  }));
}

const BUNDLE = stored(
  'Bundle.trust.cert-manager.io',
  'v1alpha1',
  'spec.target.configMap.key',
  'spec.target.secret.key',
  'spec.target.namespaceSelector',
);

function bundled(makes: string, target: string): Supplier {
  return {
    ...BUNDLE,
    makes,
    names: (bundle) => (has(bundle, `spec.target.${target}`) ? [bundle.metadata.name] : []),
    keys: (bundle) =>
      has(bundle, 'spec.target.additionalFormats')
        ? undefined
        : valuesAt(bundle, `spec.target.${target}.key`),
    into: (bundle) => valuesAt(bundle, 'spec.target.namespaceSelector'),
  };
}

/** A database that is given its owner's Secret makes none. */
const OWNERS_SECRET = 'spec.bootstrap.*.secret.name';
const POSTGRES = stored('Cluster.postgresql.cnpg.io', 'v1', OWNERS_SECRET);
const KAFKA = stored('Kafka.kafka.strimzi.io', 'v1 v1beta2', 'metadata.name');
const CREATION_POLICY = 'spec.target.creationPolicy';

const CLUSTER_SECRET_NAMES = [
  'spec.externalSecretSpec.target.name',
  'spec.externalSecretName',
  'metadata.name',
];
const CLUSTER_SECRET_SELECTORS = ['spec.namespaceSelector', 'spec.namespaceSelectors'];

export const SUPPLIERS: readonly Supplier[] = [
  {
    ...stored('Certificate.cert-manager.io', 'v1', 'spec.secretName'),
    marks: 'spec.secretTemplate.labels|annotations',
    keys: (certificate) =>
      has(certificate, 'spec.keystores', 'spec.additionalOutputFormats')
        ? undefined
        : ['tls.crt', 'tls.key', 'ca.crt'],
  },
  {
    ...stored('ExternalSecret.external-secrets.io', 'v1 v1beta1', 'spec.target.name', CREATION_POLICY),
    marks: 'spec.target.template.metadata.labels|annotations',
    obstacle: onlyMerges,
    names: targetNamesOf,
    keys: (secret) =>
      has(secret, 'spec.dataFrom', 'spec.target.template.data', 'spec.target.template.templateFrom')
        ? undefined
        : valuesAt(secret, 'spec.data[].secretKey'),
  },
  {
    ...naming('ExternalSecret.external-secrets.io', 'metadata.name', 'ConfigMap'),
    names: (secret) =>
      valuesAt(secret, 'spec.target.manifest.kind')[0] === 'ConfigMap' ? targetNamesOf(secret) : [],
  },
  {
    ...stored(
      'ClusterExternalSecret.external-secrets.io',
      'v1 v1beta1',
      ...CLUSTER_SECRET_NAMES,
      ...CLUSTER_SECRET_SELECTORS,
      'spec.namespaces',
    ),
    names: (secret) => [CLUSTER_SECRET_NAMES.flatMap((field) => valuesAt(secret, field)).find(Boolean)],
    into: (secret) => [
      ...CLUSTER_SECRET_SELECTORS.flatMap((field) => valuesAt(secret, field)),
      ...valuesAt(secret, 'spec.namespaces').map((name) => ({
        matchLabels: { 'kubernetes.io/metadata.name': name },
      })),
    ],
  },
  {
    ...stored('SealedSecret.bitnami.com', 'v1alpha1', 'metadata.name'),
    marks: 'spec.template.metadata.labels|annotations',
    keys: (secret) =>
      [...valuesAt(secret, 'spec.encryptedData'), ...valuesAt(secret, 'spec.template.data')].flatMap((data) =>
        Object.keys(data as object),
      ),
  },
  {
    ...stored('SecretProviderClass.secrets-store.csi.x-k8s.io', 'v1', 'spec.secretObjects[].secretName'),
    obstacle: isUnmounted,
    keys: (provider) => valuesAt(provider, 'spec.secretObjects[].data[].key'),
  },
  { ...POSTGRES, names: (cluster) => (has(cluster, OWNERS_SECRET) ? [] : [`${cluster.metadata.name}-app`]) },
  naming(POSTGRES.from, 'spec.managed.services.additional[].serviceTemplate.metadata.name', 'Service'),
  ...operator(POSTGRES.from, { Secret: '{}-superuser {}-ca {}-server {}-replication' }, POSTGRES.fact).map(
    (row): Supplier => ({ ...row, isInternal: true }),
  ),
  ...operator(POSTGRES.from, {
    Service: '{}-rw {}-ro {}-r {}-any',
    ServiceAccount: '{}',
    ConfigMap: 'cnpg-default-monitoring',
    PersistentVolumeClaim: '{}-*',
  }),
  ...operator('Pooler.postgresql.cnpg.io', { Service: '{}', Deployment: '{}' }),
  ...operator(KAFKA.from, { Secret: '{}-cluster-ca-cert {}-clients-ca-cert' }, KAFKA.fact),
  ...operator(KAFKA.from, { Service: '{}-kafka-bootstrap {}-kafka-brokers' }),
  stored('KafkaUser.kafka.strimzi.io', 'v1 v1beta2', 'metadata.name'),
  ...operator('Prometheus.monitoring.coreos.com', { Service: 'prometheus-operated' }),
  ...operator('Alertmanager.monitoring.coreos.com', { Service: 'alertmanager-operated' }),
  ...operator('ThanosRuler.monitoring.coreos.com', { Service: 'thanos-ruler-operated' }),
  ...operator('CephCluster.ceph.rook.io', {
    Secret: 'rook-ceph-mon rook-ceph-config rook-ceph-dashboard-password',
    ConfigMap: 'rook-ceph-mon-endpoints',
    Service: 'rook-ceph-mgr rook-ceph-mgr-dashboard',
  }),
  ...operator('CephObjectStore.ceph.rook.io', { Service: 'rook-ceph-rgw-{}' }),
  ...operator('ObjectBucketClaim.objectbucket.io', { Secret: '{}', ConfigMap: '{}' }),
  ...operator('Elasticsearch.elasticsearch.k8s.elastic.co', {
    Secret: '{}-es-elastic-user {}-es-http-certs-public',
    Service: '{}-es-http',
  }),
  ...operator('Kibana.kibana.k8s.elastic.co', { Service: '{}-kb-http' }),
  ...operator('RabbitmqCluster.rabbitmq.com', { Secret: '{}-default-user', Service: '{} {}-nodes' }),
  naming('OnePasswordItem.onepassword.com'),
  naming('SopsSecret.isindir.github.com', 'spec.secretTemplates[].name'),
  ...['Static', 'Dynamic', 'PKI'].map((kind) =>
    naming(`Vault${kind}Secret.secrets.hashicorp.com`, 'spec.destination.name'),
  ),
  {
    from: 'Ingress.networking.k8s.io',
    makes: 'Secret',
    names: (ingress) => (asksForCertificates(ingress) ? valuesAt(ingress, 'spec.tls[].secretName') : []),
  },
  {
    from: 'Gateway.gateway.networking.k8s.io',
    makes: 'Secret',
    names: (gateway) =>
      asksForCertificates(gateway) ? valuesAt(gateway, 'spec.listeners[].tls.certificateRefs[].name') : [],
  },
  {
    from: 'Service.',
    makes: 'Secret',
    names: (service) => annotation(service, /\.openshift\.io\/serving-cert-secret-name$/),
  },
  bundled('ConfigMap', 'configMap'),
  bundled('Secret', 'secret'),
  {
    ...stored('Canary.flagger.app', 'v1beta1', 'spec.service.name', 'spec.targetRef.name'),
    makes: 'Service',
    names: (canary) => {
      const [name] = [...valuesAt(canary, 'spec.service.name'), ...valuesAt(canary, 'spec.targetRef.name')];
      return ['', '-primary', '-canary'].map((suffix) => `${String(name)}${suffix}`);
    },
  },
  {
    from: 'StatefulSet.apps',
    makes: 'PersistentVolumeClaim',
    // A name that ends in `-*` stands for every ordinal.
    names: (set) =>
      valuesAt(set, 'spec.volumeClaimTemplates[].metadata.name').map(
        (claim) => `${String(claim)}-${set.metadata.name}-*`,
      ),
    fact: statefulSets,
  },
];

function targetNamesOf(secret: KubeObject): unknown[] {
  return [valuesAt(secret, 'spec.target.name')[0] || secret.metadata.name];
}

function asksForCertificates(object: KubeObject): boolean {
  return annotation(object, ASKS_CERT_MANAGER).some((value) => String(value) !== 'false');
}

function onlyMerges(secret: KubeObject): Obstacle | undefined {
  const [policy] = valuesAt(secret, CREATION_POLICY);
  if (policy !== 'Merge' && policy !== 'None') return undefined;
  return {
    problem: `ExternalSecret "${secret.metadata.name}" has creationPolicy: ${policy}, which never creates it`,
    fix: [editOf(secret, setField(parsePath(CREATION_POLICY), 'Owner'))],
  };
}

const providersMountedIn = memoized(
  ({ objects }: ObjectSet) => new Set(objects.flatMap(secretProviderClassesOf)),
);

/** The Secrets Store driver makes the Secrets only while a container mounts its volume. */
function isUnmounted({ metadata: { name } }: KubeObject, { object, batch }: Context): Obstacle | undefined {
  const mounted = secretProviderClassesOf(object);
  // A stored template does not show which class it mounts.
  if (mounted.includes(name) || mounted.includes(undefined) || providersMountedIn(batch).has(name))
    return undefined;
  const csi = {
    driver: 'secrets-store.csi.k8s.io',
    readOnly: true,
    volumeAttributes: { secretProviderClass: name },
  };
  return {
    problem: `it is made only while a container mounts SecretProviderClass "${name}", which none does`,
    fix: [`add to a container's volumeMounts a volume with csi: ${flowYaml(csi)}`],
    isInDoubt: true,
  };
}

/** Custom resources that configure something and make nothing, or only what the table says. */
const MAKES_NOTHING_ELSE = anyOf([
  /\.(istio\.io|linkerd\.io|smi-spec\.io|traefik\.io|containo\.us|projectcontour\.io|kuma\.io|keda\.sh)$/,
  /\.(cert-manager\.io|cilium\.io|projectcalico\.org|secrets-store\.csi\.x-k8s\.io|autoscaling\.k8s\.io)$/,
  /^(\w+Route|ReferenceGrant|GatewayClass|\w+Policy)\.gateway\.networking\.k8s\.io$/,
  /^(\w+Monitor|PrometheusRule|Probe|ScrapeConfig|AlertmanagerConfig)\.monitoring\.coreos\.com$/,
  /^(\w*ExternalSecret|\w*SecretStore|PushSecret)\.external-secrets\.io$|^SealedSecret\.|^Route\.route\.openshift\.io$/,
  /^(Rollout|\w*AnalysisTemplate|AppProject)\.argoproj\.io$|^(Back|Front)endConfig\.|^ManagedCertificate\./,
  /\.(source|notification|image)\.toolkit\.fluxcd\.io$|^VolumeSnapshot\w*\.|^OnePasswordItem\./,
]);

/** The fields by which one of those is told to make any kind. */
const MAKES_ANY_KIND = new Map([
  ['ExternalSecret.external-secrets.io', 'spec.target.manifest'],
  ['ClusterExternalSecret.external-secrets.io', 'spec.externalSecretSpec.target.manifest'],
  ['IstioOperator.install.istio.io', 'kind'],
]);

/** Whether a controller may act on a custom resource by making objects that the table does not name. */
function mayMakeObjects(object: KubeObject): boolean {
  if (isBuiltInGroup(groupOf(object.apiVersion))) return false;
  const id = kindIdOf(object);
  const field = MAKES_ANY_KIND.get(id);
  return field === undefined ? !MAKES_NOTHING_ELSE.test(id) : has(object, field);
}

/** The objects of a batch of which that holds. */
export const makersIn = memoized((batch: ObjectSet) =>
  batch.objects.filter((object) => mayMakeObjects(object) && !batch.isBuilt(object)),
);

/** Its operator makes pods, and apart from those only what the table says. */
export function makesOnlyWhatIsListed({ apiVersion }: KubeObject): boolean {
  return groupOf(apiVersion).endsWith('.cnpg.io');
}
