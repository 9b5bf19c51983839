// Which field of which kind names what. A new reference is one row.
import { apiServices } from '../../facts/api-services.ts';
import { subscriptions } from '../../facts/olm.ts';
import { autoscalers } from '../../facts/scaling.ts';
import { mutatingWebhooks, validatingWebhooks } from '../../facts/webhooks.ts';
import { childOf } from '../../kube/edits.ts';
import { POD, WORKLOADS } from '../../kube/workload.ts';
import { OPERATOR_REFERRERS } from './operator-rows.ts';
import { classOfClaim, POD_ROWS } from './pod-rows.ts';
import {
  CATALOG_SOURCE,
  CLUSTER_ISSUER,
  CLUSTER_ROLE,
  DAEMON_SET,
  ISSUER,
  ROLE,
  SCALE_TARGETS,
  SERVICE,
  SERVICE_ACCOUNT,
  VOLUME,
} from './referents.ts';
import { ROUTING_REFERRERS } from './route-rows.ts';
import type { Referrer, Row } from './row.ts';

const RBAC = 'rbac.authorization.k8s.io';

function podRowsOf(kind: string): Row[] {
  const spec = { Pod: 'spec', CronJob: 'spec.jobTemplate.spec.template.spec' }[kind] ?? 'spec.template.spec';
  const immutable = kind === 'Pod' || kind === 'Job';
  return POD_ROWS.map((row) => ({ ...row, at: row.at ? `${spec}.${row.at}` : spec, immutable }));
}

function workloadAt(at: string, consequence: string): Row {
  return {
    at,
    name: 'name',
    to: SCALE_TARGETS,
    kind: 'kind',
    group: 'apiVersion',
    consequence,
    isNoUse: true,
  };
}

function bindingRows(...to: Row['to']): Row[] {
  return [
    {
      at: 'roleRef',
      name: 'name',
      to,
      kind: 'kind',
      consequence: 'the binding grants nothing',
      immutable: true,
    },
    {
      at: 'subjects[]',
      name: 'name',
      to: [SERVICE_ACCOUNT],
      kind: 'kind',
      namespace: 'namespace',
      consequence: 'that account does not get the role',
      // Bindings often name the accounts of other installs, and of components that are off.
      onlyNearMiss: true,
      isNoUse: true,
      // Kubernetes binds the accounts of all its controllers, and has those only of the ones that run.
      unless: (_, { object }) => object.metadata.labels?.['kubernetes.io/bootstrapping'],
    },
  ];
}

/** Their Service often comes with another chart, or from its operator. */
function calledAt(at: string, consequence: string): Row[] {
  const fields = { name: 'name', namespace: 'namespace', port: 'port' };
  return [{ at, ...fields, to: [SERVICE], consequence, onlyNearMiss: true }];
}

/** What has the API server call a Service. No webhook is asked about these, or should stand in their way. */
export const CALLERS: readonly Referrer[] = [
  ...[mutatingWebhooks, validatingWebhooks].map(({ group, kind, resource }) => ({
    group,
    kind,
    resource,
    webhook: 'none' as const,
    rows: calledAt('webhooks[].clientConfig.service', 'every call to the webhook fails'),
  })),
  {
    group: apiServices.group,
    kind: apiServices.kind,
    resource: apiServices.resource,
    webhook: 'none',
    rows: calledAt('spec.service', 'the API is unavailable, and discovery fails'),
  },
];

const SCALES_NOTHING = 'nothing will be scaled';

export const REFERRERS: readonly Referrer[] = [
  ...[POD, ...WORKLOADS].map((type) => ({
    ...type,
    rows: podRowsOf(type.kind),
    // The kubelet says on a Pod itself what it lacks.
    ...(type === POD && { webhook: 'none' as const }),
  })),
  {
    group: 'apps',
    kind: 'StatefulSet',
    resource: 'statefulsets',
    rows: [
      classOfClaim('spec.volumeClaimTemplates[]'),
      {
        at: 'spec',
        name: 'serviceName',
        to: [SERVICE],
        consequence: 'its pods get no DNS names of their own',
        // Many StatefulSets name none that exists, and never need those names.
        onlyNearMiss: true,
        suits: ({ spec }) => childOf(spec, 'clusterIP') === 'None',
        mayDoWithout: true,
        immutable: true,
      },
    ],
  },
  {
    group: '',
    kind: 'PersistentVolumeClaim',
    resource: 'persistentvolumeclaims',
    rows: [
      classOfClaim(''),
      {
        at: 'spec',
        name: 'volumeName',
        to: [VOLUME],
        consequence: 'the claim is not bound',
        immutable: true,
      },
    ],
  },
  {
    group: 'autoscaling',
    kind: 'HorizontalPodAutoscaler',
    resource: 'horizontalpodautoscalers',
    fact: autoscalers,
    rows: [workloadAt('spec.scaleTargetRef', SCALES_NOTHING)],
  },
  {
    group: 'keda.sh',
    kind: 'ScaledObject',
    resource: 'scaledobjects',
    rows: [workloadAt('spec.scaleTargetRef', SCALES_NOTHING)],
  },
  {
    group: 'flagger.app',
    kind: 'Canary',
    resource: 'canaries',
    // Flagger goes by the kind alone.
    rows: [
      {
        ...workloadAt('spec.targetRef', 'Flagger has nothing to roll out'),
        to: [...SCALE_TARGETS, DAEMON_SET],
        group: undefined,
      },
    ],
  },
  { group: RBAC, kind: 'RoleBinding', resource: 'rolebindings', rows: bindingRows(ROLE, CLUSTER_ROLE) },
  {
    group: RBAC,
    kind: 'ClusterRoleBinding',
    resource: 'clusterrolebindings',
    rows: bindingRows(CLUSTER_ROLE),
  },
  {
    group: 'cert-manager.io',
    kind: 'Certificate',
    resource: 'certificates',
    rows: [
      {
        at: 'spec.issuerRef',
        name: 'name',
        to: [ISSUER, CLUSTER_ISSUER],
        kind: 'kind',
        group: 'group',
        consequence: 'the certificate is never issued',
      },
    ],
  },
  {
    group: subscriptions.group,
    kind: subscriptions.kind,
    resource: subscriptions.resource,
    rows: [
      {
        at: 'spec',
        name: 'source',
        namespace: 'sourceNamespace',
        to: [CATALOG_SOURCE],
        consequence: 'this Subscription will not resolve',
        reportedBy: 'olm-prerequisites',
      },
    ],
  },
  ...CALLERS,
  ...ROUTING_REFERRERS,
  ...OPERATOR_REFERRERS,
];

/** The part of the table that one rule follows. */
export function rowsReportedBy(rule: Row['reportedBy']): Referrer[] {
  return REFERRERS.map((referrer) => ({
    ...referrer,
    rows: referrer.rows.filter(({ reportedBy }) => reportedBy === rule),
  }));
}
