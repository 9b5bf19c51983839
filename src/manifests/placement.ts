import { placed } from '../delivery/write.ts';
import { type Crd, crds } from '../facts/crds.ts';
import { isKind } from '../kube/kinds.ts';
import { kindIdOf, type KubeObject } from '../kube/object.ts';

/** `placed`, which also knows the scope of the kinds that CRDs among the objects, or in `known`, define. */
export function placeAll(
  objects: readonly KubeObject[],
  namespace: string,
  known: readonly Crd[] = [],
): KubeObject[] {
  const definitions = objects.filter((object) => isKind(object, crds));
  const clusterScoped = new Set(
    [...known, ...definitions]
      .filter(({ spec }) => spec?.scope === 'Cluster')
      .map(({ spec }) => `${spec?.names?.kind}.${spec?.group}`),
  );
  return objects.map((object) =>
    clusterScoped.has(kindIdOf(object))
      ? { ...object, metadata: { ...object.metadata, namespace: undefined } }
      : placed(object, namespace),
  );
}
