// What a reference to an absent object was meant to name.
import type { Context } from '../engine/rule.ts';
import type { Keyed } from '../facts/configuration.ts';
import { namespaces } from '../facts/namespaces.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import { Unknown } from '../facts/source.ts';
import { groupBy, memoized, withName } from '../kube/indexing.ts';
import type { KubeObject } from '../kube/object.ts';
import { isSpelt } from './evidence.ts';
import { isNamespaced, referencesOf, targetOf } from './references/find.ts';
import { tablesOf } from './references/policy-rows.ts';
import { CONFIG_MAP, SECRET } from './references/referents.ts';
import type { Named, Wanted } from './references/row.ts';
import { batchSupplies, namesSuppliedInBatch, suppliesOf } from './references/supplies.ts';
import { namesOf, neighboursOf, partsLacking, targetAt } from './references/targets.ts';
import { bestGuessFor, correctionOf, similarTo } from './typos.ts';

/**
 * - `typo`: its name is a typo away
 * - `spelling`: it is absent too, but the rest of the batch spells the name so
 * - `kind`, `namespace`: it has the very name, and is of another kind or in another namespace
 * - `renamed`: the batch brings it under a related name, and nothing uses it
 * - `unused`: it is the batch's only one of its kind there that nothing uses
 * - `others`: the batch has all of its kind there, and nothing shows which of them was meant
 * - `similar`: its name is related, which is worth a mention and no more
 */
export interface NearMiss extends Named {
  sign: 'typo' | 'spelling' | 'kind' | 'namespace' | 'renamed' | 'unused' | 'others' | 'similar';
}

/** Among more objects of a kind than this, one that is unused says nothing. */
const MOST_COMPARED = 6;

const usesIn = memoized((batch: ObjectSet) => {
  const references = batch.objects.flatMap((object) => referencesOf(object));
  const uses = groupBy(references, targetOf);
  const firsts = [...uses.values()].flatMap(([first]) => first ?? []);
  const places = groupBy(firsts, ({ to, namespace }) => `${to.kind} ${namespace}`);
  return {
    uses,
    names: new Map(Array.from(places, ([place, all]) => [place, all.flatMap(({ name }) => name ?? [])])),
  };
});

const namedBy = memoized((object: KubeObject) => new Set(referencesOf(object).map(targetOf)));

/** An object that names both means both. */
function isAlsoNamed(target: Named, { object }: Context): boolean {
  return namedBy(object).has(targetOf(target));
}

/** A binding does not put an account to use, and a program may read its configuration through the API. */
function isUnused(target: Named, { batch }: Context): boolean {
  const uses = usesIn(batch).uses.get(targetOf(target)) ?? [];
  const isConfiguration = target.to === CONFIG_MAP || target.to === SECRET;
  if (!uses.every(({ row }) => row.isNoUse)) return false;
  if (!isConfiguration) return true;
  // Such a mark as `grafana_dashboard: "1"` is there for a program to find it by.
  const { labels = {} } = batch.find(target.to, target.name, target.namespace)?.metadata ?? {};
  return !isSpelt(batch, target.name) && !Object.values(labels).some((value) => /^(1|true)$/.test(value));
}

function isInternal({ to, namespace }: Wanted, name: string, context: Context): boolean {
  return batchSupplies({ to, namespace, name }, context).some(({ row }) => row.isInternal);
}

function namePools(wanted: Wanted, context: Context): (readonly string[])[] {
  return [
    namesOf(neighboursOf(wanted.to, wanted.namespace, context.facts)),
    namesSuppliedInBatch(wanted, context),
  ];
}

function named(
  { to, namespace }: Wanted,
  name: string | undefined,
  sign: NearMiss['sign'],
): NearMiss | undefined {
  return name === undefined ? undefined : { to, namespace, name, sign };
}

export function byTypo(wanted: Wanted, context: Context): NearMiss | undefined {
  const pools = [...namePools(wanted, context), wanted.to.builtIn ?? []];
  const meant = named(wanted, pools.map((names) => correctionOf(wanted.name, names)).find(Boolean), 'typo');
  return meant && !(wanted.isListed && isAlsoNamed(meant, context)) ? meant : undefined;
}

/** What a hook or an operator makes is in no manifest, but the rest of the batch agrees on its name. */
export function bySpelling(wanted: Wanted, { batch }: Context): NearMiss | undefined {
  const { uses, names } = usesIn(batch);
  const others = names.get(`${wanted.to.kind} ${wanted.namespace}`) ?? [];
  const meant = named(wanted, correctionOf(wanted.name, others), 'spelling');
  const countOf = (target: Named): number => uses.get(targetOf(target))?.length ?? 0;
  return meant && countOf(wanted) === 1 && countOf(meant) > 1 ? meant : undefined;
}

function hasTheParts(found: KubeObject, { parts = [] }: Wanted, { object, facts }: Context): boolean {
  return partsLacking(found, parts, object, facts).length === 0;
}

export function byKind(wanted: Wanted, context: Context): NearMiss | undefined {
  for (const to of wanted.otherKinds ?? []) {
    const namespace = isNamespaced(to) ? (wanted.namespace ?? context.write.namespace) : undefined;
    const meant: NearMiss = { to, name: wanted.name, namespace, sign: 'kind' };
    if (to.builtIn?.includes(meant.name)) return meant;
    const found = targetAt(meant, context.facts);
    if (!found || found instanceof Unknown || isAlsoNamed(meant, context)) continue;
    // Charts give one name to all their objects, so a Secret that is in use says nothing of a ConfigMap.
    const isNamesake = (to === CONFIG_MAP || to === SECRET) && !isUnused(meant, context);
    if (!isNamesake && hasTheParts(found, wanted, context)) return meant;
  }
  return undefined;
}

/** The objects of the same name in other namespaces. */
export function namesakesOf(wanted: Wanted, { batch, facts }: Context): readonly KubeObject[] {
  const { to, name, namespace, searchesCluster } = wanted;
  if (namespace === undefined) return [];
  const inBatch = withName(batch.ofKind(to), name);
  return inBatch ?? (searchesCluster ? withName(neighboursOf(to, undefined, facts), name) : []) ?? [];
}

/** A name that several namespaces have is each one's own. */
export function byNamespace(wanted: Wanted, context: Context): NearMiss | undefined {
  const [namesake, second] = namesakesOf(wanted, context);
  const { to, name } = wanted;
  const meant: NearMiss = { to, name, namespace: namesake?.metadata.namespace, sign: 'namespace' };
  return namesake && !second && !isAlsoNamed(meant, context) ? meant : undefined;
}

/** With no cluster to ask, only a namesake that is of no use where it is counts. `default` may be a guess. */
export function byNamespaceInBatch(wanted: Wanted, context: Context): NearMiss | undefined {
  const meant = byNamespace(wanted, context);
  const isGuessed = wanted.namespace === 'default' || meant?.namespace === 'default';
  return meant && !isGuessed && isUnused(meant, context) ? meant : undefined;
}

/** People write a Certificate's own name for that of its Secret. */
export function byMaker(wanted: Wanted, context: Context): NearMiss | undefined {
  const { to, name, namespace } = wanted;
  if (to !== SECRET) return undefined;
  const [made, second] = (withName(context.batch.objects, name) ?? [])
    .flatMap((maker) => suppliesOf(maker, tablesOf(context).suppliers))
    .filter(({ kind, maker }) => kind === to.kind && maker.metadata.namespace === namespace);
  const meant = named(wanted, second ? undefined : made?.name, 'renamed');
  return meant && meant.name !== name && isUnused(meant, context) ? meant : undefined;
}

const isRepository = memoized((batch: ObjectSet) => batch.objects.some(batch.isBuilt));

/**
 * A batch that makes the namespace shows all its Gateways, however many routes use them. A repository that deploys
 * a whole cluster shows all its stores of secrets, but not the classes that operators bring.
 */
function showsAll({ to, namespace }: Wanted, batch: ObjectSet): boolean {
  if (namespace !== undefined) return batch.find(namespaces, namespace) !== undefined;
  return !to.comesWithOperator && isRepository(batch);
}

/** What the batch brings and nothing uses was brought for something. */
export function byDisuse(wanted: Wanted, context: Context): NearMiss | undefined {
  const { to, name, namespace, parts = [] } = wanted;
  const { batch } = context;
  const pools = [namesOf(batch.ofKind(to, namespace)), namesSuppliedInBatch(wanted, context)];
  const isAllThereIs = to.isShared === true && showsAll(wanted, batch);
  const couldServe = (other: string): boolean => {
    const found: Keyed | undefined = batch.projected(to.fact ?? namespaces).get(other, namespace);
    const whole = batch.find(to, other, namespace);
    if (wanted.suits && !(whole && wanted.suits(whole))) return false;
    if (isInternal(wanted, other, context)) return false;
    if (other === name || isAlsoNamed({ to, namespace, name: other }, context)) return false;
    return (
      (isAllThereIs || isUnused({ to, namespace, name: other }, context)) &&
      (!found || hasTheParts(found, wanted, context))
    );
  };
  const related = pools.map((names) => similarTo(name, names, couldServe)).find(Boolean);
  if (related) return named(wanted, related, 'renamed');

  const all = pools.flatMap((names) => names.slice(0, MOST_COMPARED));
  const [first, second] = all.length < MOST_COMPARED || isAllThereIs ? all.filter(couldServe) : [];
  if (first === undefined || (second !== undefined && !isAllThereIs)) return undefined;
  if (isAllThereIs)
    return named(wanted, first, all.length === 1 && namespace !== undefined ? 'unused' : 'others');
  // Secrets are often made by hand, so only its keys show that this one is meant.
  const showsNothing = to === SECRET && (parts.length === 0 || !batch.find(to, first, namespace));
  return showsNothing || namespace === undefined ? undefined : named(wanted, first, 'unused');
}

/** A class brings no controller with it, so the cluster's only one is worth a mention whatever its name. */
export function bySimilarName(wanted: Wanted, context: Context): NearMiss | undefined {
  const guess = wanted.to.isPlatform ? bestGuessFor : similarTo;
  const similar = namePools(wanted, context).map((names) => guess(wanted.name, names));
  return named(
    wanted,
    similar.find((name) => name !== undefined && name !== wanted.name && !isInternal(wanted, name, context)),
    'similar',
  );
}
