// What each mesh leaves in a cluster, and pods that ask for it.
import { manifest } from '../objects.ts';
import { barePod, container, workload, type WorkloadParts } from '../pods/manifests.ts';

export const ISTIO_POD = 'sidecar.istio.io/inject';
export const REVISION = 'istio.io/rev';
export const LINKERD = 'linkerd.io/inject';
export const OCI = 'servicemesh.oci.oracle.com/sidecar-injection';
export const ENFORCE = 'pod-security.kubernetes.io/enforce';

export const ISTIO_ON = { 'istio-injection': 'enabled' };
export const AMBIENT = { 'istio.io/dataplane-mode': 'ambient' };

export const namespace = (labels?: object, annotations?: object, name = 'default') =>
  manifest('v1', 'Namespace', { name, labels, annotations });

export const labelled = (labels: object, podSpec?: object, parts?: WorkloadParts) =>
  workload(podSpec, { ...parts, metadata: { labels } });

export const annotated = (annotations: object, podSpec?: object, parts?: WorkloadParts) =>
  workload(podSpec, { ...parts, metadata: { annotations } });

export const withProxy = (name: string) => ({ containers: [container(), container({ name })] });

export const BY_REPLICA_SET = { user: 'system:serviceaccount:kube-system:replicaset-controller' };

export const ownedPod = (spec?: object, metadata?: object) =>
  barePod(spec, {
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-1', controller: true }],
    ...metadata,
  });

const isIn = (key: string, value: string) => ({ key, operator: 'In', values: [value] });
const isNot = (key: string, value: string) => ({ key, operator: 'NotIn', values: [value] });
const lacks = (key: string) => ({ key, operator: 'DoesNotExist' });

function webhook(name: string, service: object, namespaces: object[], pods: object[], more?: object) {
  return {
    name,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    clientConfig: { service },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    namespaceSelector: { matchExpressions: namespaces },
    objectSelector: { matchExpressions: pods },
    ...more,
  };
}

const configuration = (metadata: string | object, webhooks: object[]) =>
  manifest('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', metadata, { webhooks });

const suffixOf = (revision: string) => (revision === 'default' ? '' : `-${revision}`);

/** A revision's injector or, given another name, a tag that points at it. */
export function istioInjector(revision = 'default', answersTo = revision, more: object = {}) {
  const service = { name: `istiod${suffixOf(revision)}`, namespace: 'istio-system' };
  const hook = (prefix: string, namespaces: object[], pods: object[]) =>
    webhook(`${prefix}.sidecar-injector.istio.io`, service, namespaces, pods, {
      failurePolicy: 'Fail',
      ...more,
    });
  const unlabelled = [lacks('istio-injection'), lacks(REVISION)];
  const notOptedOut = isNot(ISTIO_POD, 'false');
  const tag = answersTo === revision ? {} : { 'istio.io/tag': answersTo };
  return configuration({ name: `istio-${answersTo}`, labels: { [REVISION]: revision, ...tag } }, [
    hook('rev.namespace', [isIn(REVISION, answersTo), lacks('istio-injection')], [notOptedOut]),
    hook('rev.object', unlabelled, [isIn(REVISION, answersTo), notOptedOut]),
    ...(answersTo === 'default'
      ? [
          hook('namespace', [isIn('istio-injection', 'enabled')], [notOptedOut]),
          hook('object', unlabelled, [isIn(ISTIO_POD, 'true'), lacks(REVISION)]),
        ]
      : []),
  ]);
}

export const ISTIO_CNI = { pilot: { cni: { enabled: true } } };

export function istioSettings(values: object = {}, config: object = {}, revision = 'default') {
  const name = `istio-sidecar-injector${suffixOf(revision)}`;
  const data = { values: JSON.stringify(values), config: JSON.stringify({ policy: 'enabled', ...config }) };
  return manifest(
    'v1',
    'ConfigMap',
    { name, namespace: 'istio-system', labels: { [REVISION]: revision } },
    { data },
  );
}

export const istio = (values?: object, config?: object) => [istioInjector(), istioSettings(values, config)];

export const linkerdInjector = configuration('linkerd-proxy-injector-webhook-config', [
  webhook(
    'linkerd-proxy-injector.linkerd.io',
    { name: 'linkerd-proxy-injector', namespace: 'linkerd' },
    [isNot('config.linkerd.io/admission-webhooks', 'disabled')],
    [lacks('linkerd.io/control-plane-component')],
  ),
]);

export const linkerdSettings = (values: object = {}) =>
  manifest(
    'v1',
    'ConfigMap',
    { name: 'linkerd-config', namespace: 'linkerd' },
    { data: { values: JSON.stringify(values) } },
  );

export const linkerd = (values?: object) => [linkerdInjector, linkerdSettings(values)];

export const OCI_NAMESPACE = 'oci-service-operator-system';

export const ociInjector = (namespaces: object[] = []) =>
  configuration('oci-injector', [
    webhook(
      'proxy-injector.servicemesh.oci.oracle.com',
      { name: 'operator', namespace: OCI_NAMESPACE },
      namespaces,
      [],
    ),
  ]);

export const ociSettings = (data: object = { SIDECAR_IMAGE: 'localhost/proxy:1' }) =>
  manifest(
    'v1',
    'ConfigMap',
    { name: 'oci-service-operator-servicemesh-config', namespace: OCI_NAMESPACE },
    { data },
  );

export const service = (selector?: object, namespace = 'default') =>
  manifest('v1', 'Service', { name: 'web', namespace }, { spec: { selector, ports: [{ port: 80 }] } });

interface BindingParts {
  name?: string;
  namespace?: string;
  target?: object;
  spec?: object;
  active?: boolean;
}

export function binding({
  name = 'web',
  namespace = 'default',
  target,
  spec,
  active = true,
}: BindingParts = {}) {
  const conditions = ['ServiceMeshDependenciesActive', 'ServiceMeshActive'].map((type) => ({
    type,
    status: active ? 'True' : 'Unknown',
    reason: 'Test',
    message: '',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }));
  return manifest(
    'servicemesh.oci.oracle.com/v1beta1',
    'VirtualDeploymentBinding',
    { name, namespace },
    {
      spec: {
        virtualDeployment: { ref: { name } },
        target: { service: { ref: { name: 'web' }, ...target } },
        ...spec,
      },
      status: { conditions },
    },
  );
}

/** The OCI mesh, ready to take the pods labelled `app: web`. */
export const oci = (parts?: BindingParts) => [
  ociInjector(),
  ociSettings(),
  service({ app: 'web' }),
  binding(parts),
];
