// The VirtualDeploymentBinding that the OCI injector would choose for a pod.
import { type OciBinding, ociBindings, serviceSelectors } from '../../../facts/oci-bindings.ts';
import { Unknown } from '../../../facts/source.ts';
import { hasLabels } from '../../../kube/selector.ts';
import type { IncomingPod } from '../incoming-pod.ts';

export interface BindingSearch {
  binding?: OciBinding;
  /** Where none matches, what keeps the nearest one from it. */
  nearMiss?: string;
}

export const nameOf = ({ metadata }: OciBinding): string => `${metadata.namespace}/${metadata.name}`;

const indexes = new WeakMap<readonly OciBinding[], Map<string, OciBinding[]>>();

/** A binding may be in any namespace. The injector takes them as the API server lists them. */
function bindingsInto(namespace: string, all: readonly OciBinding[]): readonly OciBinding[] {
  let index = indexes.get(all);
  if (!index) {
    index = new Map();
    for (const binding of all.toSorted((first, second) => (nameOf(first) < nameOf(second) ? -1 : 1))) {
      const target = binding.spec?.target?.service?.ref?.namespace || (binding.metadata.namespace ?? '');
      const bindings = index.get(target) ?? [];
      bindings.push(binding);
      index.set(target, bindings);
    }
    indexes.set(all, index);
  }
  return index.get(namespace) ?? [];
}

export function findBinding({ context: { facts }, namespaceName, labels }: IncomingPod): BindingSearch {
  const candidates = bindingsInto(namespaceName, facts.list(ociBindings))
    .filter(({ spec }) => hasLabels(labels, spec?.target?.service?.matchLabels))
    .map((binding) => {
      const name = binding.spec?.target?.service?.ref?.name ?? '';
      return {
        binding,
        name,
        service: facts.attempt(() => facts.get(serviceSelectors, name, namespaceName)),
      };
    });

  let nearMiss: string | undefined;
  for (const { binding, name, service } of candidates) {
    if (service instanceof Unknown) throw service;
    if (!service) nearMiss = `${nameOf(binding)} names Service ${name}, which does not exist`;
    else if (hasLabels(labels, service.spec?.selector)) return { binding };
    else nearMiss ??= `${nameOf(binding)} names Service ${name}, whose selector does not match it`;
  }
  return { nearMiss };
}

/** A binding that is applied together with the pod has had no chance to get a status. */
export function isActive({ metadata, status }: OciBinding, { context: { batch } }: IncomingPod): boolean {
  const conditions = status?.conditions;
  if (!conditions) return batch.find(ociBindings, metadata.name ?? '', metadata.namespace) !== undefined;
  return conditions.length === 2 && conditions.every((condition) => condition.status === 'True');
}
