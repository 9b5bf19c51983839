// Reads the table backwards: which of the cluster's objects name this one.
import { helmReleaseIdOf, RELEASE_ANNOTATIONS } from '../../delivery/helm.ts';
import { isKeptByHelm } from '../../delivery/marks.ts';
import type { Context } from '../../engine/rule.ts';
import { type Crd, crdOfKind, crds } from '../../facts/crds.ts';
import { CUSTOM_RESOURCES, type CustomType, typeDefinedBy } from '../../facts/custom-resources.ts';
import { defineFact, type Fact, identity, keepKeys, type Need } from '../../facts/fact.ts';
import { podTemplates } from '../../facts/pod-templates.ts';
import { type Workload, workloads } from '../../facts/workloads.ts';
import { keepPaths } from '../../kube/field-path.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { allOf } from '../../model/all-of.ts';
import { anyOf } from '../../util/patterns.ts';
import { correctionOf } from '../typos.ts';
import { referencesOf } from './find.ts';
import { INGRESS_ANNOTATIONS } from './ingresses.ts';
import { listIfInstalled } from './installed.ts';
import { POD_ROWS } from './pod-rows.ts';
import { tablesOf } from './policy-rows.ts';
import type { Referent } from './referents.ts';
import type { Named, Reference, Referrer, Row } from './row.ts';
import { REFERRERS } from './table.ts';

export interface Dependent {
  object: KubeObject;
  reference: Reference;
}

const ANNOTATIONS_READ = anyOf([RELEASE_ANNOTATIONS, INGRESS_ANNOTATIONS]);

const pathsReadBy = memoized((rows: readonly Row[]) =>
  rows
    .filter(({ at }) => !at.startsWith('metadata'))
    .flatMap(({ at, name, kind, group, namespace, key, port, subset }) =>
      [name, kind, group, namespace, key, port, subset, 'weight', 'to.weight'].flatMap((field) =>
        field ? `${at}.${field}` : [],
      ),
    ),
);

/** Keeps what the rows read, and none of a route's headers or filters. */
function factOf(type: CustomType, rows: readonly Row[], need: Partial<Need> & { id: string }): Fact {
  return defineFact({
    ...type,
    ...need,
    source: 'lookup',
    project: (object) => {
      const { labels, annotations, deletionTimestamp } = object.metadata;
      return {
        ...(keepPaths(object, pathsReadBy(rows)) as object),
        ...identity(object, {
          labels: keepKeys(labels, /^applyset\.kubernetes\.io\//),
          annotations: keepKeys(annotations, ANNOTATIONS_READ),
          deletionTimestamp,
        }),
      };
    },
  });
}

const ROUTER_FACTS = new Map(
  REFERRERS.flatMap((referrer) => {
    const { group, kind, resource, versions, rows } = referrer;
    if (!resource || !versions) return [];
    const need = { id: 'routers', grants: [{ group, resource, verbs: ['list'] }] };
    return [[referrer, factOf({ group, kind, resource, versions, namespaced: true }, rows, need)] as const];
  }),
);

const WORKLOAD_FACTS = Array.from(podTemplates, ([kind, whole]) => ({
  whole,
  watched: workloads.get(kind) as Fact<Workload>,
}));

export const WORKLOAD_TEMPLATE_NEEDS: readonly Need[] = WORKLOAD_FACTS.flatMap(({ whole, watched }) => [
  whole,
  watched,
]);

export const DEPENDENT_NEEDS: readonly Need[] = [
  crds,
  CUSTOM_RESOURCES,
  ...ROUTER_FACTS.values(),
  ...REFERRERS.flatMap(({ fact }) => fact ?? []),
  ...WORKLOAD_TEMPLATE_NEEDS,
];

const policyFactOf = memoized((referrer: Referrer) =>
  memoized((crd: Crd): Fact => {
    const fact = factOf(typeDefinedBy(crd), referrer.rows, CUSTOM_RESOURCES);
    return { ...fact, key: `${fact.key} ${referrer.rows.map(({ at, name }) => `${at}.${name}`).join()}` };
  }),
);

const byMention = memoized((all: readonly Workload[]) =>
  groupBy(
    all.flatMap((workload) => workload.mentions?.split(' ').map((name) => ({ name, workload })) ?? []),
    ({ name }) => name,
  ),
);

const placeOfTarget = ({ kind, group }: Pick<Referent, 'kind' | 'group'>, namespace?: string): string =>
  `${kind}.${group} ${namespace}`;

/** By the place that the references lead to, and then by the name. */
const byTarget = memoized((table: readonly Referrer[]) =>
  memoized((all: readonly KubeObject[]) => {
    const dependents = all.flatMap((object) =>
      referencesOf(object, table).map((reference) => ({ object, reference })),
    );
    const places = groupBy(dependents, ({ reference: { to, namespace } }) => placeOfTarget(to, namespace));
    return new Map(
      Array.from(places, ([place, there]) => [
        place,
        groupBy(there, ({ reference }) => reference.name ?? DEFAULT),
      ]),
    );
  }),
);

/** Those of some objects that name a target through a table's rows. Give the same arrays each time. */
export function referringTo(
  target: Named,
  objects: readonly KubeObject[],
  table: readonly Referrer[],
): KubeObject[] {
  const dependents = byTarget(table)(objects)
    .get(placeOfTarget(target.to, target.namespace))
    ?.get(target.name);
  return dependents?.map(({ object }) => object) ?? [];
}

/** Stands for the name in a reference that asks for the default class. No object can be called so. */
const DEFAULT = '(default)';

const namesIn = memoized((index: ReadonlyMap<string, unknown>) => [...index.keys()]);

/** What is in the batch is judged itself, or is deleted too. */
export function staysAsItIs(object: KubeObject, { batch, write }: Context): boolean {
  const { namespace, deletionTimestamp } = object.metadata;
  const losesItsNamespace =
    write.operation === 'DELETE' && batch.find({ group: '', kind: 'Namespace' }, namespace ?? '');
  // A revision that drops one of its objects replaces or drops each of the others too.
  const release = write.operation === 'DELETE' && write.release && helmReleaseIdOf(write.object);
  const goesWithIt = release === helmReleaseIdOf(object) && Boolean(release) && !isKeptByHelm(object);
  return !deletionTimestamp && !losesItsNamespace && !goesWithIt && !batch.whole(object);
}

/** The templates of a namespace's workloads, in a list for each kind. Memory says which kinds are worth a request. */
function templatesIn(
  namespace: string,
  context: Context,
  wantedOf?: (index: ReadonlyMap<string, unknown>) => string[],
): (() => readonly Workload[])[] {
  const { facts } = context;
  return WORKLOAD_FACTS.map(({ whole, watched }) => () => {
    const all = facts.list(watched, namespace);
    const candidates = wantedOf?.(byMention(all))
      .flatMap((name) => byMention(all).get(name) ?? [])
      .map(({ workload }) => workload);
    return (candidates ?? all).some((workload) => staysAsItIs(workload, context))
      ? facts.list(whole, namespace)
      : [];
  });
}

/** The workloads of a namespace that the change under review leaves as they are. Needs `WORKLOAD_TEMPLATE_NEEDS`. */
export function workloadsIn(namespace: string, context: Context): Workload[] {
  return allOf(context.facts, templatesIn(namespace, context))
    .flat()
    .filter((workload) => staysAsItIs(workload, context));
}

function routersOf(referrer: Referrer, rows: readonly Row[], context: Context): readonly KubeObject[] {
  const { facts, write } = context;
  const { group, kind } = referrer;
  const known = referrer.fact ?? ROUTER_FACTS.get(referrer);
  const reachesOthers = rows.some((row) => row.namespace ?? row.parse);
  const namespace = reachesOthers ? undefined : write.namespace;
  if (known) return listIfInstalled(context, known, namespace);
  const crd = crdOfKind(facts.list(crds), group, kind);
  return crd ? facts.list(policyFactOf(referrer)(crd), namespace) : [];
}

/** The references of all the cluster's routers of one kind that stay as they are. Needs `DEPENDENT_NEEDS`. */
export function routesOf(group: string, kind: string, context: Context): Dependent[] {
  return [...ROUTER_FACTS.values()]
    .filter((fact) => fact.group === group && fact.kind === kind)
    .flatMap((fact) => [...byTarget(REFERRERS)(listIfInstalled(context, fact)).values()])
    .flatMap((byName) => [...byName.values()].flat())
    .filter(({ object }) => staysAsItIs(object, context));
}

/** Whether the objects that hold these rows can be found from what they name. A policy's rows have no resource. */
function isReadBackwards(referrer: Referrer): boolean {
  return ROUTER_FACTS.has(referrer) || referrer.fact !== undefined || !referrer.resource;
}

/** The rows that `dependentsOf` follows, without those of a policy. */
export const BACKWARD_ROWS: readonly Row[] = [
  ...POD_ROWS,
  ...REFERRERS.filter(isReadBackwards).flatMap(({ rows }) => rows),
];

/**
 * What names the written object through the rows that are `wanted`: by its own name, by that or as the default
 * class, or by a typo of its name. Needs `DEPENDENT_NEEDS`.
 */
export function dependentsOf(
  context: Context,
  wanted: (row: Row) => boolean,
  by: 'own' | 'default' | 'typos' = 'own',
): Dependent[] {
  const { group, kind, name, namespace } = context.write;
  const wantedOf = (index: ReadonlyMap<string, unknown>): string[] => {
    if (by === 'typos') return [correctionOf(name, namesIn(index)) ?? []].flat();
    return by === 'default' ? [name, DEFAULT] : [name];
  };
  const { referrers } = tablesOf(context);
  const leadsHere = (row: Row): boolean =>
    wanted(row) && row.to.some((to) => to.kind === kind && to.group === group);
  const reads: (() => readonly KubeObject[])[] = [];
  if (POD_ROWS.some(leadsHere)) {
    // The watched workloads hold the names of their classes themselves.
    const everywhere = WORKLOAD_FACTS.map(
      ({ watched }) =>
        () =>
          context.facts.list(watched),
    );
    reads.push(...(namespace === undefined ? everywhere : templatesIn(namespace, context, wantedOf)));
  }
  for (const referrer of referrers) {
    const rows = isReadBackwards(referrer) ? referrer.rows.filter(leadsHere) : [];
    if (rows.length > 0) reads.push(() => routersOf(referrer, rows, context));
  }
  return allOf(context.facts, reads)
    .flatMap((all) => byTarget(referrers)(all).get(placeOfTarget({ kind, group }, namespace)) ?? [])
    .flatMap((byName) => wantedOf(byName).flatMap((one) => byName.get(one) ?? []))
    .filter(({ object, reference }) => wanted(reference.row) && staysAsItIs(object, context));
}
