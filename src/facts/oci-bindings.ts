// What decides whether the OCI mesh takes a pod in: a binding, and the selector of the Service that it names.
import type { V1ResourceRequirements } from '@kubernetes/client-node';
import type { Condition, KubeObject, Labels } from '../kube/object.ts';
import { defineFact, identity } from './fact.ts';

export type OciBinding = KubeObject<
  {
    target?: { service?: { ref?: { name?: string; namespace?: string }; matchLabels?: Labels } };
    resources?: V1ResourceRequirements;
    mountCertificateChainFromHost?: boolean;
  },
  { conditions?: Condition[] }
>;

export const ociBindings = defineFact<OciBinding>({
  id: 'oci-bindings',
  group: 'servicemesh.oci.oracle.com',
  versions: ['v1beta1'],
  kind: 'VirtualDeploymentBinding',
  resource: 'virtualdeploymentbindings',
  namespaced: true,
  source: 'watch',
  project: (binding) => {
    const { target, resources, mountCertificateChainFromHost } = binding.spec ?? {};
    const conditions = binding.status?.conditions?.map(({ type, status }) => ({ type, status }));
    return {
      ...identity(binding),
      spec: { target, resources, mountCertificateChainFromHost },
      status: conditions && { conditions },
    };
  },
});

/** Looked up, as only the few Services that bindings name are ever needed. */
export const serviceSelectors = defineFact<KubeObject<{ selector?: Labels }>>({
  id: 'service-selectors',
  group: '',
  versions: ['v1'],
  kind: 'Service',
  resource: 'services',
  namespaced: true,
  source: 'lookup',
  cacheSeconds: 30,
  grants: [{ group: '', resource: 'services', verbs: ['get'] }],
  project: (service) => ({ ...identity(service), spec: { selector: service.spec?.selector } }),
});
