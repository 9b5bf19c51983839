// The objects that the teardown guards and scan reason about, complete enough for a real API server.
export const service = (namespace: string, name = 'backend') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace },
  spec: { ports: [{ name: 'https', port: 9443 }] },
});

export function apiService(name: string, namespace?: string, more: any = {}) {
  const [version, ...group] = name.split('.');
  return {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    ...more,
    metadata: { name, ...more.metadata },
    spec: {
      group: group.join('.'),
      version,
      groupPriorityMinimum: 100,
      versionPriority: 100,
      ...(namespace && { insecureSkipTLSVerify: true, service: { namespace, name: 'backend', port: 9443 } }),
    },
  };
}

export const webhookRule = (group: string, resource: string, ...operations: string[]) => ({
  apiGroups: [group],
  apiVersions: ['*'],
  resources: [resource],
  operations: operations.length > 0 ? operations : ['CREATE'],
});

export const webhook = (namespace: string, more: object = {}) => ({
  name: 'check.vendor.example.com',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  clientConfig: { service: { namespace, name: 'backend', port: 9443 } },
  rules: [webhookRule('broker.example.com', 'queues')],
  ...more,
});

export const configuration = (name: string, webhooks: object[], metadata: object = {}) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name, ...metadata },
  webhooks,
});

interface CrdShape {
  versions?: string[];
  /** The namespace of its conversion webhook. */
  convertedIn?: string;
  scope?: string;
  metadata?: object;
}

export function crd(kind: string, group: string, shape: CrdShape = {}) {
  const { versions = ['v1'], convertedIn, scope = 'Namespaced', metadata } = shape;
  const plural = `${kind.toLowerCase()}s`;
  const clientConfig = { service: { namespace: convertedIn, name: 'backend', port: 9443 } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, ...metadata },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      })),
      ...(convertedIn && {
        conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
      }),
    },
  };
}

/** An object of a CRD, at `namespace/name` or a bare name. */
export function instance({ spec }: ReturnType<typeof crd>, place: string, metadata: object = {}, rest = {}) {
  const [name, namespace] = place.split('/').reverse();
  return {
    apiVersion: `${spec.group}/${spec.versions[0]!.name}`,
    kind: spec.names.kind,
    metadata: { name, namespace, ...metadata },
    ...rest,
  };
}

export function meshObject(kind: string, place: string, spec: object = {}, more: any = {}) {
  const [namespace, name] = place.split('/');
  return {
    apiVersion: 'servicemesh.oci.oracle.com/v1beta1',
    kind,
    ...more,
    metadata: { name, namespace, ...more.metadata },
    spec,
  };
}

/** The lines of a fix, or of a denial that quotes one, that a person would paste. */
export const commandsIn = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.startsWith('kubectl '));
