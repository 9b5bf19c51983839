// What the custom resources that GitOps repositories hold most name.
import { NOT_BOOKKEEPING } from '../../delivery/argocd.ts';
import { childOf } from '../../kube/edits.ts';
import { APP_PROJECT, CLAIM, CONFIG_MAP, custom, type Referent, SECRET } from './referents.ts';
import { isOptional, type Referrer, referrers, type Row } from './row.ts';

/** The usual `{name, kind, namespace}`. Each field but the name may be left out. */
function ref(at: string, to: Row['to'], consequence: string, more?: Partial<Row>): Row {
  return { at, name: 'name', kind: 'kind', namespace: 'namespace', to, consequence, ...more };
}

function secret(at: string, consequence: string, more?: Partial<Row>): Row {
  return { at, name: 'name', key: 'key', to: [SECRET], consequence, ...more };
}

const CNPG = 'postgresql.cnpg.io';
const POSTGRES = custom(`Cluster.${CNPG}`, 'v1');
const OBJECT_STORE = custom('ObjectStore.barmancloud.cnpg.io', 'v1');
const CREDENTIALS = 's3Credentials|azureCredentials|googleCredentials.*';
const NO_BACKUP = 'no backup or WAL is written';
const NO_DATABASE = 'the database cannot be set up';

const CLOUDNATIVE_PG = [
  ...referrers(
    CNPG,
    'Cluster',
    secret(`spec.backup.barmanObjectStore.${CREDENTIALS}`, NO_BACKUP),
    { at: 'spec.plugins[].parameters', name: 'barmanObjectName', to: [OBJECT_STORE], consequence: NO_BACKUP },
    secret('spec.managed.roles[].passwordSecret', 'the role gets no password'),
    // These are read only while a new database is made.
    secret(`spec.externalClusters[].barmanObjectStore.${CREDENTIALS}`, NO_DATABASE, { mayDoWithout: true }),
    secret('spec.bootstrap.*.secret', NO_DATABASE, { mayDoWithout: true }),
    secret('spec.superuserSecret', 'the superuser gets no password', { mayDoWithout: true }),
  ),
  ...referrers('barmancloud.cnpg.io', 'ObjectStore', secret(`spec.configuration.${CREDENTIALS}`, NO_BACKUP)),
  ...referrers(
    CNPG,
    'ScheduledBackup Pooler Database',
    ref('spec.cluster', [POSTGRES], 'it has no database to act on'),
  ),
];

const STORES = ['SecretStore', 'ClusterSecretStore'].map((kind) =>
  custom(`${kind}.external-secrets.io`, 'v1 v1beta1', { isShared: true }),
);
const NOT_SYNCED = 'the Secret is never synced';

const EXTERNAL_SECRETS = [
  ...referrers(
    'external-secrets.io',
    'ExternalSecret',
    ref('spec.secretStoreRef', STORES, NOT_SYNCED),
    ref('spec.data|dataFrom[].sourceRef.storeRef', STORES, NOT_SYNCED),
  ),
  ...referrers('external-secrets.io', 'PushSecret', ref('spec.secretStoreRefs[]', STORES, NOT_SYNCED)),
];

const SOURCE = 'source.toolkit.fluxcd.io';
const sources = (kinds: string): Referent[] =>
  kinds.split(' ').map((kind) => custom(`${kind}.${SOURCE}`, 'v1 v1beta2', { isShared: true }));
const NOT_RECONCILED = 'Flux never applies it';
const dependsOn = (id: string, versions: string): Row =>
  ref('spec.dependsOn[]', [custom(id, versions, { isShared: true })], 'Flux waits for it for ever');
const settings = (at: string, more?: Partial<Row>): Row =>
  ref(at, [CONFIG_MAP, SECRET], NOT_RECONCILED, { unless: isOptional, ...more });

const FLUX = [
  ...referrers(
    'kustomize.toolkit.fluxcd.io',
    'Kustomization',
    ref('spec.sourceRef', sources('GitRepository OCIRepository Bucket'), NOT_RECONCILED),
    dependsOn('Kustomization.kustomize.toolkit.fluxcd.io', 'v1'),
    secret('spec.decryption|kubeConfig.secretRef', NOT_RECONCILED),
    settings('spec.postBuild.substituteFrom[]'),
  ),
  ...referrers(
    'helm.toolkit.fluxcd.io',
    'HelmRelease',
    ref('spec.chart.spec.sourceRef', sources('HelmRepository GitRepository Bucket'), NOT_RECONCILED),
    ref('spec.chartRef', sources('OCIRepository HelmChart'), NOT_RECONCILED),
    dependsOn('HelmRelease.helm.toolkit.fluxcd.io', 'v2 v2beta2'),
    settings('spec.valuesFrom[]', { key: 'valuesKey' }),
  ),
  ...referrers(
    SOURCE,
    'GitRepository OCIRepository HelmRepository Bucket',
    secret('spec.secretRef|certSecretRef', 'Flux cannot fetch it'),
  ),
];

const SNAPSHOTS = 'snapshot.storage.k8s.io';
const isTaken: Row['unless'] = (_, { object }) => object.status;

const VOLUME_SNAPSHOTS: Referrer[] = [
  ...referrers(
    SNAPSHOTS,
    'VolumeSnapshot',
    ...[
      { at: 'spec', name: 'volumeSnapshotClassName', to: [custom(`VolumeSnapshotClass.${SNAPSHOTS}`, 'v1')] },
      { at: 'spec.source', name: 'persistentVolumeClaimName', to: [CLAIM] },
    ].map((row) => ({ ...row, consequence: 'no snapshot is taken', unless: isTaken, mayDoWithout: true })),
  ),
  // A claim that is bound no longer needs its source, and a file does not show that it is.
  ...referrers(
    '',
    'PersistentVolumeClaim',
    ref(
      'spec.dataSource',
      [custom(`VolumeSnapshot.${SNAPSHOTS}`, 'v1'), CLAIM],
      'a new claim stays Pending',
      {
        unless: (_, { object }) => childOf(object.spec, 'volumeName'),
        mayDoWithout: true,
      },
    ),
  ),
];

const ARGO_CD: Referrer[] = referrers('argoproj.io', 'Application', {
  at: 'spec',
  name: 'project',
  to: [APP_PROJECT],
  consequence: 'Argo CD never syncs the Application',
  // Projects live in Argo CD's own namespace, wherever the Application is.
  parse: () => ({ namespace: undefined }),
}).map((referrer) => ({ ...referrer, matchCondition: NOT_BOOKKEEPING }));

export const OPERATOR_REFERRERS: readonly Referrer[] = [
  ...CLOUDNATIVE_PG,
  ...EXTERNAL_SECRETS,
  ...FLUX,
  ...VOLUME_SNAPSHOTS,
  ...ARGO_CD,
  ...referrers(
    'cert-manager.io',
    'Issuer',
    secret('spec.ca', 'the issuer never becomes ready', { name: 'secretName' }),
  ),
];
