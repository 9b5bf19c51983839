import type { KubeObject } from '../kube/object.ts';
import { defineFact, identity } from './fact.ts';

export interface OperatorBinding extends KubeObject {
  roleRef?: { kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[];
}

/** Watched, so that deleting a namespace whose accounts hold no cluster-wide role takes no request. */
export const operatorBindings = defineFact<OperatorBinding>({
  id: 'operator-bindings',
  group: 'rbac.authorization.k8s.io',
  versions: ['v1'],
  kind: 'ClusterRoleBinding',
  resource: 'clusterrolebindings',
  namespaced: false,
  source: 'watch',
  slowToList: true,
  project: (binding) => ({ ...identity(binding), roleRef: binding.roleRef, subjects: binding.subjects }),
});
