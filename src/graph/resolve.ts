// The one resolver: what became of a name. Every reference is followed here, whether or not the table has a row for it.
import type { Context } from '../engine/rule.ts';
import type { Keyed } from '../facts/configuration.ts';
import { crdOfKind, crds } from '../facts/crds.ts';
import type { Need } from '../facts/fact.ts';
import { servicesWithPorts } from '../facts/services.ts';
import { Unknown } from '../facts/source.ts';
import { kindAndName, type KubeObject } from '../kube/object.ts';
import { hasOperatorNearby, type Name, possibleSupplier, supplierThatSpells } from './evidence.ts';
import * as near from './near-misses.ts';
import type { NearMiss } from './near-misses.ts';
import { tablesOf } from './references/policy-rows.ts';
import { CONFIG_MAP, SECRET, SERVICE } from './references/referents.ts';
import type { Part, Wanted } from './references/row.ts';
import type { Obstacle } from './references/suppliers.ts';
import {
  batchSupplies,
  copiedSupplyOf,
  storedSupplies,
  SUPPLIER_NEEDS,
  type Supply,
} from './references/supplies.ts';
import { alwaysComes, isCustomKind, neighboursOf, partsLacking, targetAt } from './references/targets.ts';

export type Resolution =
  | { is: 'found'; target: KubeObject }
  /** Something is known to make that very name. What every cluster has needs no supply. */
  | { is: 'supplied'; supplies: readonly Supply[] }
  /** `maker` is to make the target. `mayBeFilled`: a controller may yet add to it. */
  | { is: 'lacking'; target: KubeObject; parts: Part[]; maker?: KubeObject; mayBeFilled?: boolean }
  /** With `unseen` the cluster could not be asked, and may have the object: the fault is only likely. */
  | { is: 'near-miss'; meant: NearMiss; unseen?: Unknown; isInDoubt?: boolean }
  | { is: 'may-be-supplied'; undecided: Unknown }
  /** `obstacle` stops what was to make it. `isInDoubt`: an operator nearby could make it, though nothing says so. */
  | { is: 'absent'; similar?: NearMiss; obstacle?: Obstacle; isInDoubt?: boolean }
  | { is: 'unknown'; undecided: Unknown };

/** Besides the facts of the kinds that are asked for. */
export const RESOLVE_NEEDS: readonly Need[] = SUPPLIER_NEEDS;

export function resolve(wanted: Wanted, context: Context): Resolution {
  const answer = context.facts.attempt(() => answerFor(wanted, context));
  return answer instanceof Unknown ? { is: 'unknown', undecided: answer } : answer;
}

function answerFor(wanted: Wanted, context: Context): Resolution {
  const { to, name, namespace } = wanted;
  if (alwaysComes(wanted, tablesOf(context)))
    return ofWhatIsToCome(wanted, [], to.builtInKeys?.get(name), context);

  const supplies = batchSupplies(wanted, context);
  if (supplies.some(({ obstacle }) => !obstacle)) {
    const isAllKnown = supplies.every(({ keys }) => keys?.length) && !context.batch.find(to, name, namespace);
    const keys = isAllKnown ? [...new Set(supplies.flatMap((supply) => supply.keys ?? []))] : undefined;
    return ofWhatIsToCome(wanted, supplies, keys, context);
  }
  const target = targetAt(wanted, context.facts);
  if (target instanceof Unknown) return ofUnseen(wanted, target, context);
  return target ? ofFound(wanted, target, supplies, context) : ofAbsent(wanted, supplies, context);
}

function storedCopyOf({ to, name, namespace }: Wanted, { facts }: Context): Keyed | undefined {
  const stored = facts.attempt(() => to.fact && facts.stored(to.fact, name, namespace));
  return stored instanceof Unknown ? undefined : stored;
}

function ofWhatIsToCome(
  wanted: Wanted,
  supplies: readonly Supply[],
  keys: string[] | undefined,
  context: Context,
): Resolution {
  const target: Keyed = { apiVersion: 'v1', kind: wanted.to.kind, metadata: { name: wanted.name }, keys };
  const unmade = keys ? partsLacking(target, wanted.parts ?? [], context.object, context.facts) : [];
  const held = unmade.length > 0 && supplies.length > 0 ? storedCopyOf(wanted, context)?.keys : undefined;
  const parts = unmade.filter(({ value }) => !held?.includes(String(value)));
  return parts.length > 0
    ? { is: 'lacking', target, parts, maker: supplies[0]?.maker }
    : { is: 'supplied', supplies };
}

/** `adders` are of the batch, and add keys to an object that is there. */
function ofFound(wanted: Wanted, target: Keyed, adders: readonly Supply[], context: Context): Resolution {
  const { to, name, namespace } = wanted;
  const { batch, facts, object } = context;
  // A snapshot of an earlier release holds Services without their ports, which are then unknown.
  if (to === SERVICE && wanted.parts?.length) facts.get(servicesWithPorts, name, namespace);
  const missing = partsLacking(target, wanted.parts ?? [], object, facts);
  if (missing.length === 0) return { is: 'found', target };
  if (to !== CONFIG_MAP && to !== SECRET) return { is: 'lacking', target, parts: missing };

  const isApplied = batch.find(to, name, namespace) !== undefined;
  const kept = isApplied ? storedCopyOf(wanted, context)?.addedKeys : undefined;
  const comes = (key: string): boolean =>
    kept?.includes(key) === true || adders.some(({ keys }) => !keys?.length || keys.includes(key));
  const parts = missing.filter(({ value }) => !comes(String(value)));
  if (parts.length === 0) return { is: 'found', target };

  // One that is shipped empty is there to be filled.
  const mayBeFilled =
    !(target.keys ?? target.binaryKeys) ||
    target.tended === 'filled' ||
    facts.attempt(() => storedSupplies(wanted, context).length > 0) === true;
  if (!mayBeFilled || !isApplied) return { is: 'lacking', target, parts, mayBeFilled };
  return maybe(`a controller may add the key "${parts[0]?.value}" to ${kindAndName(target)}`);
}

function maybe(reason: string): Resolution {
  return { is: 'may-be-supplied', undecided: new Unknown('may-be-supplied', reason) };
}

function asName({ to: { group, kind, fact }, name, namespace }: Wanted): Required<Pick<Name, 'type'>> & Name {
  return { name, namespace, type: { group, kind, resource: fact?.resource ?? `${kind.toLowerCase()}s` } };
}

/** The cluster may have it, so only the batch can show a mistake. */
function ofUnseen(wanted: Wanted, unseen: Unknown, context: Context): Resolution {
  const unknown = { is: 'unknown', undecided: unseen } as const;
  if (unseen.lookUp || context.batch.objects.length === 0) return unknown;
  if (supplierThatSpells(asName(wanted), context)) return unknown;
  const typo = near.byTypo(wanted, context);
  if (typo) return { is: 'near-miss', meant: typo, unseen };
  if (replicatorOf(wanted, context) ?? possibleSupplier(asName(wanted), context)) return unknown;
  const meant =
    near.byKind(wanted, context) ??
    near.byMaker(wanted, context) ??
    near.byNamespaceInBatch(wanted, context) ??
    near.byDisuse(wanted, context);
  return meant ? { is: 'near-miss', meant, unseen } : unknown;
}

function ofAbsent(wanted: Wanted, inBatch: readonly Supply[], context: Context): Resolution {
  const supplies = [...inBatch, ...storedSupplies(wanted, context)];
  if (supplies.some(({ obstacle }) => !obstacle)) return { is: 'supplied', supplies };
  const name = asName(wanted);
  const speller = replicatorOf(wanted, context) ?? supplierThatSpells(name, context);
  if (speller) return { is: 'may-be-supplied', undecided: speller };
  if (supplies[0]) return { is: 'absent', obstacle: supplies[0].obstacle };

  const typo = near.byTypo(wanted, context);
  if (typo) return { is: 'near-miss', meant: typo };
  const supplier = possibleSupplier(name, context);
  const spelling = supplier && near.bySpelling(wanted, context);
  if (spelling) return { is: 'near-miss', meant: spelling, isInDoubt: true };
  if (supplier) return { is: 'may-be-supplied', undecided: supplier };

  const isInDoubt = hasOperatorNearby(name, context);
  const meant =
    near.byKind(wanted, context) ??
    near.byMaker(wanted, context) ??
    near.byNamespace(wanted, context) ??
    near.byDisuse(wanted, context);
  if (meant) return { is: 'near-miss', meant, isInDoubt };
  if (isOperatorToCome(wanted, context))
    return maybe(
      `the cluster has no ${wanted.to.kind} at all, so "${wanted.name}" may come with its operator`,
    );
  return { is: 'absent', similar: near.bySimilarName(wanted, context), isInDoubt };
}

/** An object of the same name in another namespace that is marked for a replicator, or is to be made so. */
function replicatorOf(wanted: Wanted, context: Context): Unknown | undefined {
  const { to, name } = wanted;
  if (to !== CONFIG_MAP && to !== SECRET) return undefined;
  const original =
    copiedSupplyOf(wanted, context)?.maker ??
    near
      .namesakesOf(wanted, context)
      .slice(0, 3)
      .find(({ metadata: { namespace } }) => {
        const namesake = targetAt({ to, name, namespace }, context.facts) as Keyed | undefined;
        return namesake?.tended === 'copied';
      });
  const from = original?.metadata.namespace;
  return (
    original &&
    new Unknown('may-be-supplied', `a replicator may copy ${to.kind} "${name}" from namespace ${from}`)
  );
}

/** The cluster has no object of a custom kind, and lacks its CRD or the one object that its operator always brings. */
function isOperatorToCome({ to, otherKinds = [] }: Wanted, { facts }: Context): boolean {
  if (!isCustomKind(to)) return false;
  if (!to.comesWithOperator && crdOfKind(facts.listSoFar(crds).objects, to.group, to.kind)) return false;
  return [to, ...otherKinds.filter(isCustomKind)].every(
    (kind) => neighboursOf(kind, undefined, facts).length === 0,
  );
}
