import type { Chart } from './hook-options.ts';

const BITNAMI = ['charts.bitnami.com/bitnami', '*/bitnamicharts'];

/**
 * Charts with a `post-install` Job, and what may be done about it. `hook-options.ts` describes the
 * fields. Argo CD needs `repositories` to tell charts apart: three are named airflow.
 */
export const CATALOGUE: readonly Chart[] = [
  {
    name: 'cockroachdb',
    repositories: ['charts.cockroachdb.com'],
    jobs: ['*-init'],
    annotationsAt: ['init.jobAnnotations'],
    since: '8.1.0',
    unless: { 'conf.single-node': ['true'], 'conf.join': ['?*'] },
  },
  {
    name: 'airflow',
    repositories: ['airflow.apache.org'],
    jobs: ['*-run-airflow-migrations'],
    selector: 'tier=airflow',
    weighted: true,
    annotationsAt: ['migrateDatabaseJob.jobAnnotations'],
    unless: { 'migrateDatabaseJob.enabled': ['false'], 'migrateDatabaseJob.useHelmHooks': ['false'] },
  },
  {
    name: 'bitnami/airflow',
    repositories: BITNAMI,
    jobs: ['*-setup-db'],
    annotationsAt: ['setupDBJob.annotations'],
    unless: { 'setupDBJob.enabled': ['false'] },
  },
  {
    name: 'airflow-helm/airflow',
    repositories: ['airflow-helm.github.io/charts'],
    jobs: ['*-db-migrations'],
    selector: 'component=db-migrations',
    weighted: true,
    annotationsAt: ['airflow.dbMigrations.annotations'],
    when: { 'airflow.dbMigrations.runAsJob': ['true'] },
    unless: { 'airflow.dbMigrations.enabled': ['false'] },
  },
  {
    name: 'superset',
    repositories: ['apache.github.io/superset'],
    jobs: ['*-init-db'],
    selector: '',
    annotationsAt: ['init.jobAnnotations'],
    unless: { 'init.enabled': ['false'] },
  },
  {
    name: 'openfga',
    repositories: ['openfga.github.io/helm-charts'],
    jobs: ['*-migrate'],
    weighted: true,
    deleteHookIsSafe: true,
    annotationsAt: ['migrate.annotations'],
    // The Job gives up after one retry, so it is better to have none.
    values: { 'datastore.migrationType': 'initContainer' },
    when: { 'datastore.engine': ['postgres', 'mysql'] },
    unless: { 'datastore.applyMigrations': ['false'], 'datastore.waitForMigrations': ['false'] },
  },
  {
    name: 'bitnami/mastodon',
    repositories: BITNAMI,
    jobs: ['*-init'],
    weighted: true,
    annotationsAt: ['initJob.annotations'],
  },
  {
    name: 'keystone',
    repositories: ['tarballs.opendev.org/openstack/openstack-helm'],
    jobs: ['*-db-init', '*-db-sync', '*-rabbit-init', '*-fernet-setup', '*-credential-setup'],
    selector: 'application=keystone',
    weighted: true,
    // Never annotations.job.default, which also reaches the Job that deletes the credential keys.
    annotationsAt: ['db_init', 'db_sync', 'rabbit_init', 'fernet_setup', 'credential_setup'].map(
      (job) => `annotations.job.keystone_${job}`,
    ),
    displaces: ['annotations.job.default'],
  },
  {
    name: 'bitnami/kong',
    repositories: BITNAMI,
    jobs: ['*-migrate'],
    annotationsAt: ['migration.annotations'],
  },
  {
    name: 'chatwoot',
    repositories: ['chatwoot.github.io/charts'],
    jobs: ['*-migrate'],
    selector: '',
    weighted: true,
    unless: { 'hooks.migrate.hookAnnotation': ['pre-install', 'pre-install,*pre-upgrade'] },
  },

  // These deadlock too, but two annotations are not the cure.
  {
    name: 'sentry',
    repositories: ['sentry-kubernetes.github.io/charts'],
    jobs: ['*-db-check', '*-db-init', '*-snuba-migrate'],
    byHand: 'its Jobs form an ordered chain, and many of its Deployments are hooks too',
  },
  { name: 'dex', jobs: ['*-grpc-certs', '*-web-certs'], byHand: 'it makes a new CA each time it runs' },

  // These belong in PostSync. Nothing waits for them, and an earlier run fails or does harm.
  { name: 'apache/airflow', jobs: ['*-create-user'], staysPostSync: true },
  { name: 'kong', jobs: ['*-post-upgrade-migrations'], staysPostSync: true },
  { name: 'mastodon', jobs: ['*-post-migrate'], staysPostSync: true },
  { name: 'gatekeeper', jobs: ['*-update-namespace-label', '*-probe-webhook*'], staysPostSync: true },
  { name: 'consul', jobs: ['*-server-acl-init-cleanup'], staysPostSync: true },
  { name: 'minio', jobs: ['*-post-job'], staysPostSync: true },
  { name: 'bitnami/kafka', jobs: ['*-provisioning'], staysPostSync: true },
];
