import type { KubeObject } from '../kube/object.ts';
import { defineFact, identity } from './fact.ts';

interface PriorityClass extends KubeObject {
  globalDefault?: boolean;
}

export const priorityClasses = defineFact<PriorityClass>({
  id: 'priority-classes',
  group: 'scheduling.k8s.io',
  versions: ['v1'],
  kind: 'PriorityClass',
  resource: 'priorityclasses',
  namespaced: false,
  source: 'watch',
  project: (priorityClass) => ({ ...identity(priorityClass), globalDefault: priorityClass.globalDefault }),
});

export const runtimeClasses = defineFact<KubeObject>({
  id: 'runtime-classes',
  group: 'node.k8s.io',
  versions: ['v1'],
  kind: 'RuntimeClass',
  resource: 'runtimeclasses',
  namespaced: false,
  source: 'watch',
  metadataOnly: true,
  project: (runtimeClass) => identity(runtimeClass),
});
