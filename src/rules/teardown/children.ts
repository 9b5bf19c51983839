// The objects whose references a parent's finalizer waits for.
import { referringTo } from '../../graph/references/dependents.ts';
import type { Referrer } from '../../graph/references/row.ts';
import { crdOf } from '../../graph/references/supplies.ts';
import { childOf } from '../../kube/edits.ts';
import { crds } from '../../facts/crds.ts';
import { objectsWithFields, typeDefinedBy } from '../../facts/custom-resources.ts';
import { type Fact } from '../../facts/fact.ts';
import { memoized } from '../../kube/indexing.ts';
import { kindIdOf, kindNamed, type KubeObject, placeOf } from '../../kube/object.ts';
import type { TypedObject } from '../../model/kubectl.ts';
import { goesWithBatch, type ClusterView } from './guard.ts';
import {
  idFieldOf,
  MESH_FACTS,
  MESH_GROUP,
  MESH_RELATIONS,
  MESH_TYPES,
  type Relation,
} from '../../facts/oci-mesh.ts';

function meshFactOf(kind: string): Fact | undefined {
  return MESH_FACTS.find((fact) => `${fact.kind}.${fact.group}` === kind);
}

/** A kind that a policy adds is read as its CRD describes it. Without a CRD it has no objects. */
function childFactOf({ facts }: ClusterView, relation: Relation): Fact | undefined {
  const { child, field } = relation;
  if (MESH_RELATIONS.includes(relation)) return meshFactOf(child);
  const crd = crdOf(child, facts.list(crds));
  return crd && objectsWithFields(typeDefinedBy(crd), [field]);
}

/** A reference is a name, `{name, namespace}`, or the mesh's `{ref: {name, namespace}}` or `{id}`, or a list of them. */
function tableOf({ parent, child, field }: Relation, isNamespaced: boolean): Referrer[] {
  const common = { to: [kindNamed(parent)], consequence: '' };
  const anywhere = { ...common, parse: () => ({ namespace: undefined }) };
  const byName = isNamespaced ? { ...common, namespace: 'namespace' } : anywhere;
  const rows = [field, `${field}[]`].flatMap((at) => [
    { ...byName, at: '', name: at, namespace: undefined },
    { ...byName, at, name: 'name' },
    { ...byName, at: `${at}.ref`, name: 'name' },
    { ...anywhere, at, name: 'id' },
  ]);
  return [{ ...kindNamed(child), rows }];
}

const tablesFor = memoized((relation: Relation) => ({
  namespaced: tableOf(relation, true),
  clusterScoped: tableOf(relation, false),
}));

/** A file holds no status, so the OCID may have to come from the cluster. */
function idOf({ facts }: ClusterView, parent: KubeObject): unknown {
  const fact = meshFactOf(kindIdOf(parent));
  if (!fact) return undefined;
  const { name = '', namespace } = parent.metadata;
  const field = idFieldOf(parent.kind);
  if (parent.status !== undefined) return childOf(parent.status, field);
  return childOf(facts.get(fact, name, namespace)?.status, field);
}

/** The objects that refer to a parent, leaving out those that are deleted with it. */
export function childrenOf(
  view: ClusterView,
  parent: KubeObject,
  relations: readonly Relation[],
): TypedObject[] {
  const { facts } = view;
  const ways = relations
    .filter((relation) => relation.parent === kindIdOf(parent))
    .flatMap((relation) => {
      const type = childFactOf(view, relation);
      return type ? [{ type, tables: tablesFor(relation) }] : [];
    });
  if (ways.length === 0) return [];
  for (const { type } of ways) facts.attempt(() => facts.list(type));

  const id = idOf(view, parent);
  const { name = '', namespace } = parent.metadata;
  const to = kindNamed(kindIdOf(parent));
  const targets = [{ to, name, namespace }, ...(typeof id === 'string' ? [{ to, name: id }] : [])];
  const found = new Map<string, TypedObject>();
  for (const { type, tables } of ways) {
    const table = namespace ? tables.namespaced : tables.clusterScoped;
    for (const object of targets.flatMap((target) => referringTo(target, facts.list(type), table))) {
      if (!goesWithBatch(view, object)) found.set(identify(object), { type, object });
    }
  }
  found.delete(identify(parent));
  return [...found.values()];
}

function identify(object: KubeObject): string {
  return `${kindIdOf(object)} ${placeOf(object.metadata)}`;
}

/** Everything below a parent, each object before any that waits for it. */
export function descendantsOf(
  view: ClusterView,
  parent: KubeObject,
  relations: readonly Relation[],
): TypedObject[] {
  const seen = new Set([identify(parent)]);
  const ordered: TypedObject[] = [];
  const visit = (object: KubeObject): void => {
    for (const child of childrenOf(view, object, relations)) {
      if (seen.has(identify(child.object))) continue;
      seen.add(identify(child.object));
      visit(child.object);
      ordered.push(child);
    }
  };
  visit(parent);
  return inMeshOrder(ordered);
}

/** Puts mesh objects in their kinds' order, after all others, which keep theirs. */
export function inMeshOrder(objects: readonly TypedObject[]): TypedObject[] {
  const rankOf = ({ type }: TypedObject): number =>
    type.group === MESH_GROUP ? MESH_TYPES.findIndex(({ resource }) => resource === type.resource) : -1;
  return objects.toSorted((first, second) => rankOf(first) - rankOf(second));
}
