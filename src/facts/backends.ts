import type { KubeObject } from '../kube/object.ts';
import { defineFact, identity } from './fact.ts';

export interface ServiceReference {
  namespace: string;
  name: string;
}

/** Whether the Service that a webhook calls exists. */
export const backendServices = defineFact<KubeObject<{ type?: string }>>({
  id: 'backend-services',
  group: '',
  versions: ['v1'],
  kind: 'Service',
  resource: 'services',
  namespaced: true,
  source: 'lookup',
  cacheSeconds: 300,
  project: (service) => ({ ...identity(service), spec: { type: service.spec?.type } }),
});
