// A claim needs a class that provisions its volume, or a volume that someone made for it.
import type { Fault } from '../../engine/finding.ts';
import { setField } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { type Claim, claims, storageClasses, type Volume, volumes } from '../../facts/claims.ts';
import type { Workload } from '../../facts/workloads.ts';
import { hasOperatorNearby } from '../../graph/evidence.ts';
import { isMadeByHand } from '../../graph/references/claim-class.ts';
import { editing, named, quoted } from '../../graph/references/edits.ts';
import { comesLater, resolveUses } from '../../graph/references/faults.ts';
import { formatPath } from '../../kube/field-path.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { selects } from '../../kube/selector.ts';
import { isDefaultClass } from '../../graph/references/ingresses.ts';
import { correctionOf } from '../../graph/typos.ts';
import type { Reference } from '../../graph/references/row.ts';
import { supplying } from '../../graph/references/sources.ts';
import { namesOf } from '../../graph/references/targets.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { isIdle } from '../../model/pod/makers.ts';
import { someOf } from '../../util/phrases.ts';
import { mismatchesOf, mismatchFault } from './named-volumes.ts';

/** By class while it is free, and by its claim once it has one. */
const byTaker = memoized((all: readonly Volume[]) =>
  groupBy(all, ({ spec }) =>
    spec?.claimRef ? `${spec.claimRef.namespace}/${spec.claimRef.name}` : (spec?.storageClassName ?? ''),
  ),
);

function fits(volume: Volume, claim: Claim): boolean {
  return mismatchesOf(volume, claim).length === 0 && selects(claim.spec?.selector, volume.metadata.labels);
}

/** The claim's name, or for a StatefulSet's template that of its last pod's claim. */
function claimNameOf({ metadata }: Claim, { object, write }: Context): string | undefined {
  if (write.kind !== 'StatefulSet') return write.kind === claims.kind ? write.name : undefined;
  const last = Math.max(((object as Workload).spec?.replicas ?? 1) - 1, 0);
  return `${metadata?.name}-${write.name}-${last}`;
}

/** Whether it has its volume, or one is there to take. */
function needsNoClass(claim: Claim, className: string, context: Context): boolean {
  const { facts, write } = context;
  const name = claimNameOf(claim, context);
  const all = byTaker(facts.list(volumes));
  if (all.has(`${write.namespace}/${name}`) || all.get(className)?.some((volume) => fits(volume, claim)))
    return true;
  if (name === undefined) return false;
  // A StatefulSet takes a claim that is there already, whatever its template says.
  if (write.kind === 'StatefulSet') return facts.get(claims, name, write.namespace) !== undefined;
  return Boolean(facts.stored(claims, name, write.namespace)?.spec?.volumeName);
}

export function claimClassFault(reference: Reference, context: Context): Fault | undefined {
  const { facts } = context;
  const { name, path, row } = reference;
  const { objects: classes, unknown } = facts.listSoFar(storageClasses);
  const names = namesOf(classes);
  if (name === undefined ? classes.some(isDefaultClass) : names.includes(name)) return undefined;
  if (unknown) throw unknown;
  const claim = reference.holder.value as unknown as Claim;
  if (needsNoClass(claim, name ?? '', context)) return undefined;
  const typo = name ? correctionOf(name, names) : undefined;
  const answer = name && !typo ? resolveUses([reference], context) : undefined;
  if (answer?.is === 'supplied') return undefined;
  if (answer?.is === 'may-be-supplied') throw answer.undecided;
  if (!typo && podTemplateOf(context.object) && isIdle(context.object)) return undefined;
  // A driver's chart or operator brings its class. A volume that is made by hand may still come, too.
  const isInDoubt = !typo && hasOperatorNearby({ name: name ?? '', type: storageClasses }, context);
  const certainty = isInDoubt ? 'likely' : 'pending';

  const free = facts.list(volumes).filter(({ spec }) => !spec?.claimRef);
  const meant = free.find(
    ({ spec, metadata }) =>
      name && spec?.storageClassName === name && selects(claim.spec?.selector, metadata.labels),
  );
  if (meant && !typo) {
    const aside = `, and ${named(reference)} does not exist`;
    const fault = mismatchFault(reference, meant, mismatchesOf(meant, claim), context, aside);
    return { ...fault, certainty, secondLook: () => comesLater(reference, context) };
  }

  const fitting = free.flatMap((volume) => (fits(volume, claim) && volume.spec?.storageClassName) || []);
  const usable = classes.filter(
    ({ provisioner, metadata }) => !isMadeByHand(provisioner) || fitting.includes(metadata.name ?? ''),
  );
  const best = typo ?? (classes.find(isDefaultClass) ?? usable[0])?.metadata.name ?? fitting[0];
  const lack = name
    ? `${named(reference)} does not exist`
    : `the claim names no StorageClass${name === undefined ? ' and none is the default' : ''}`;
  const others = names.length > 0 ? ` (the cluster has ${someOf(names.map(quoted), 5)})` : '';
  const byHand = supplying(
    context,
    `a PersistentVolume that fits${name ? `, of the class ${quoted(name)}` : ''}`,
  );
  return {
    path: formatPath(path),
    message: `${lack}${others} and no PersistentVolume fits, so ${row.consequence}`,
    fix: [
      ...(best
        ? editing(context, reference, [setField(path, best)])
        : ['install a storage driver, with its StorageClass']),
      { or: byHand },
    ],
    certainty,
    // An empty name asks for a volume that is made by hand, in any order.
    secondLook: () => !typo && (name === '' || comesLater(reference, context)),
    cause: name ? `StorageClass ${name} is missing` : undefined,
  };
}
