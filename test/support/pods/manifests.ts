// Small manifests for the tests of the pod rules.
import { manifest } from '../objects.ts';

const RBAC = 'rbac.authorization.k8s.io';

export const container = (more: object = {}) => ({ name: 'app', image: 'localhost/app:1', ...more });

export const HARDENED_POD = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
export const HARDENED_CONTAINER = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

export const WORKLOAD_KINDS = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  ReplicaSet: 'apps/v1',
  ReplicationController: 'v1',
  Job: 'batch/v1',
  CronJob: 'batch/v1',
  Rollout: 'argoproj.io/v1alpha1',
};

export interface WorkloadParts {
  kind?: keyof typeof WORKLOAD_KINDS;
  name?: string;
  namespace?: string;
  /** Of the pod template. */
  metadata?: { labels?: object; annotations?: object };
  /** More of the workload's own `spec`. */
  spec?: object;
}

/** A workload that an API server accepts, with one plain container unless `podSpec` has its own. */
export function workload(podSpec: object = {}, parts: WorkloadParts = {}) {
  const { kind = 'Deployment', name = 'web', namespace = 'default', metadata, spec } = parts;
  const labels = { app: name };
  const restartPolicy = kind.endsWith('Job') ? 'Never' : 'Always';
  const template = {
    metadata: { ...metadata, labels: { ...labels, ...metadata?.labels } },
    spec: { restartPolicy, containers: [container()], ...podSpec },
  };
  const byKind: Record<string, object> = {
    Job: { template },
    CronJob: { schedule: '0 0 1 1 *', jobTemplate: { spec: { template } } },
    ReplicationController: { selector: labels, template },
    StatefulSet: { selector: { matchLabels: labels }, serviceName: name, template },
  };
  const own = byKind[kind] ?? { selector: { matchLabels: labels }, template };
  return manifest(WORKLOAD_KINDS[kind], kind, { name, namespace }, { spec: { ...own, ...spec } });
}

export const barePod = (spec: object = {}, metadata: object = {}) =>
  manifest('v1', 'Pod', { name: 'web', ...metadata }, { spec: { containers: [container()], ...spec } });

export const namespaceAt = (level?: string, version?: string, name = 'default') =>
  manifest('v1', 'Namespace', {
    name,
    labels: {
      ...(level && { 'pod-security.kubernetes.io/enforce': level }),
      ...(version && { 'pod-security.kubernetes.io/enforce-version': version }),
    },
  });

export const serviceAccount = (name: string, namespace = 'default', rest: object = {}) =>
  manifest('v1', 'ServiceAccount', { name, namespace }, rest);

export const podWebhook = (name: string, more: object = {}) =>
  manifest('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', name, {
    webhooks: [{ name, rules: [{ apiGroups: [''], resources: ['pods'], operations: ['CREATE'] }], ...more }],
  });

const ANY = { rule: 'RunAsAny' };

export const psp = (name: string, spec: object = {}, annotations?: object) =>
  manifest(
    'policy/v1beta1',
    'PodSecurityPolicy',
    { name, annotations },
    {
      spec: {
        runAsUser: ANY,
        seLinux: ANY,
        fsGroup: ANY,
        supplementalGroups: ANY,
        volumes: ['secret'],
        ...spec,
      },
    },
  );

export const ALLOWS_EVERYTHING = {
  privileged: true,
  hostNetwork: true,
  hostPID: true,
  hostIPC: true,
  hostPorts: [{ min: 0, max: 65535 }],
  allowedCapabilities: ['*'],
  allowedProcMountTypes: ['Default', 'Unmasked'],
  allowedUnsafeSysctls: ['*'],
  volumes: ['*'],
};

interface GrantParts {
  name?: string;
  /** Left out, the grant is cluster-wide. */
  namespace?: string;
  group?: string;
}

/** A role and a binding that let an RBAC subject use a PodSecurityPolicy. */
export function grant(
  policy: string,
  subject: object,
  { name = policy, namespace, group = 'policy' }: GrantParts = {},
) {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const rules = [
    { apiGroups: [group], resources: ['podsecuritypolicies'], resourceNames: [policy], verbs: ['use'] },
  ];
  return [
    manifest(`${RBAC}/v1`, kind, { name, namespace }, { rules }),
    manifest(
      `${RBAC}/v1`,
      `${kind}Binding`,
      { name, namespace },
      { roleRef: { apiGroup: RBAC, kind, name }, subjects: [subject] },
    ),
  ];
}

export const account = (name: string, namespace = 'default') => ({ kind: 'ServiceAccount', name, namespace });
export const group = (name: string) => ({ kind: 'Group', name });

export const quota = (hard: object, more: object = {}, namespace = 'default') =>
  manifest('v1', 'ResourceQuota', { name: 'team', namespace }, { spec: { hard, ...more } });

export const limitRange = (item: object, namespace = 'default', name = 'bounds') =>
  manifest('v1', 'LimitRange', { name, namespace }, { spec: { limits: [{ type: 'Container', ...item }] } });

export const budget = (spec: object, { name = 'web', namespace = 'default' } = {}) =>
  manifest(
    'policy/v1',
    'PodDisruptionBudget',
    { name, namespace },
    { spec: { selector: { matchLabels: { app: name } }, ...spec } },
  );

export const utilisation = (name: string) => ({
  type: 'Resource',
  resource: { name, target: { type: 'Utilization', averageUtilization: 70 } },
});

export const autoscaler = (spec: object = {}, { name = 'web', namespace = 'default', version = 'v2' } = {}) =>
  manifest(
    `autoscaling/${version}`,
    'HorizontalPodAutoscaler',
    { name, namespace },
    {
      spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, maxReplicas: 5, ...spec },
    },
  );

/** An injector with no settings of its own: Linkerd's proxy then has no requests, and Istio's has. */
export const LINKERD = podWebhook('linkerd-proxy-injector.linkerd.io');
export const WITH_LINKERD = { metadata: { annotations: { 'linkerd.io/inject': 'enabled' } } };
export const ISTIO = podWebhook('object.sidecar-injector.istio.io');
export const WITH_ISTIO = { metadata: { labels: { 'sidecar.istio.io/inject': 'true' } } };

export const ownedBy = (object: any, apiVersion: string, kind: string) => ({
  ...object,
  metadata: { ...object.metadata, ownerReferences: [{ apiVersion, kind, name: 'web', controller: true }] },
});
