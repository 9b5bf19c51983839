// Follows references through the resolver, and says what is wrong with each.
import { isWrittenByFlux } from '../../delivery/gitops.ts';
import type { Certainty, Fault } from '../../engine/finding.ts';
import type { Context } from '../../engine/rule.ts';
import { crds } from '../../facts/crds.ts';
import type { Need } from '../../facts/fact.ts';
import { servicesWithPorts } from '../../facts/services.ts';
import { Unknown } from '../../facts/source.ts';
import { formatPath } from '../../kube/field-path.ts';
import { groupBy } from '../../kube/indexing.ts';
import { groupOf } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { isIdle } from '../../model/pod/makers.ts';
import type { NearMiss } from '../near-misses.ts';
import { type Resolution, resolve, RESOLVE_NEEDS } from '../resolve.ts';
import { CREATOR_NEEDS, isCreatableIn } from '../rights.ts';
import { editing, named, pointingAt, quoted, toKind } from './edits.ts';
import { targetOf } from './find.ts';
import { lackingFaults } from './lacking-parts.ts';
import { tablesOf } from './policy-rows.ts';
import { CLAIM, CLUSTER_ISSUER, CONFIG_MAP, ISSUER, SECRET, SERVICE, SERVICE_ACCOUNT } from './referents.ts';
import type { Reference, Row, Uses, Wanted } from './row.ts';
import { creating, inSource } from './sources.ts';
import { crdOf } from './supplies.ts';
import { REFERRERS, rowsReportedBy } from './table.ts';

/** What it takes to follow the rows of one rule. With none, every row, as a policy may add one to any kind. */
export function referenceNeeds(rule?: Row['reportedBy']): Need[] {
  const rows = (rule ? rowsReportedBy(rule) : REFERRERS).flatMap((referrer) => referrer.rows);
  const kinds = new Set(rows.flatMap(({ to }) => to).flatMap((to) => to.need ?? to.fact ?? []));
  return [...kinds, ...RESOLVE_NEEDS, ...CREATOR_NEEDS, servicesWithPorts];
}

const SIBLING_KINDS = new Map([
  [CONFIG_MAP, SECRET],
  [SECRET, CONFIG_MAP],
  [ISSUER, CLUSTER_ISSUER],
  [CLUSTER_ISSUER, ISSUER],
]);

type Judge = (uses: Uses, context: Context) => Iterable<Fault | Unknown | undefined>;

/** One cause gives one fault, and the look-ups of all targets run together. Needs `referenceNeeds`. */
export function brokenAmong(
  references: readonly Reference[],
  context: Context,
  judge: Judge = (uses) => faultsOfAnswer(uses, resolveUses(uses, context), context),
): (Fault | Unknown)[] {
  const results: (Fault | Unknown)[] = [];
  for (const uses of groupBy(references, targetOf).values()) {
    const misnamed = uses.find(({ unknownKind }) => unknownKind);
    const stopped = context.facts.attempt(() => {
      for (const result of misnamed ? [unknownKindFault(misnamed, context)] : judge(uses, context))
        if (result) results.push(result);
    });
    if (stopped) results.push(stopped);
  }
  return results;
}

export function resolveUses(uses: Uses, context: Context): Resolution {
  const [{ row, to, name = '', namespace }] = uses;
  const kinds = row.kind ? row.to.slice(0, 3) : [SIBLING_KINDS.get(to) ?? []].flat();
  const wanted: Wanted = {
    to,
    name,
    namespace,
    parts: uses.flatMap(({ parts }) => parts),
    suits: row.suits,
    otherKinds: kinds.filter((other) => other !== to),
    // The webhooks of one configuration share a Service, so two spellings there are not both meant.
    isListed: row.onlyNearMiss && to !== SERVICE,
    searchesCluster: to.isShared || (row.onlyNearMiss && to !== SECRET) || isReadByCaller(context),
  };
  return resolve(wanted, context);
}

/** Whoever checks files reads the cluster with their own rights. */
function isReadByCaller({ write, batch }: Context): boolean {
  return !write.request && batch.objects.length > 0;
}

export function faultsOfAnswer(uses: Uses, answer: Resolution, context: Context): (Fault | Unknown)[] {
  const isOftenAbsent = uses.every(
    ({ row, to, name }) => row.onlyNearMiss ?? (to.reserved !== undefined && name?.startsWith(to.reserved)),
  );
  // It is judged again when it is scaled up.
  const isAsleep = podTemplateOf(context.object) !== undefined && isIdle(context.object);
  switch (answer.is) {
    case 'found':
    case 'supplied':
      return [];
    case 'lacking':
      return lackingFaults(uses, answer, context);
    case 'may-be-supplied':
    case 'unknown':
      return isOftenAbsent || isAsleep ? [] : [answer.undecided];
    case 'absent':
      return isOftenAbsent || isAsleep ? [] : [absentFault(uses, answer, context)];
    case 'near-miss': {
      const { sign } = answer.meant;
      const isWeak =
        ((sign === 'unused' || sign === 'others') && !uses[0].row.suits) ||
        ((sign === 'renamed' || sign === 'kind') && uses[0].row.isGuess);
      if ((isOftenAbsent || isAsleep) && isWeak) return [];
      return [nearMissFault(uses, answer, context)];
    }
  }
}

export function certaintyOf(uses: Uses, { object, write }: Context, isInDoubt = false): Certainty {
  const mayDoWithout = uses.every(({ row }) => row.isGuess ?? row.mayDoWithout);
  if (isInDoubt || mayDoWithout || isIdle(object)) return 'likely';
  // A dry run stores nothing, so it cannot see a class that comes first in the same change.
  return uses[0].to.isPlatform && !write.request?.dryRun ? 'certain' : 'pending';
}

/** The use to report: one that cannot do without the target, if there is one. */
function gravestOf(uses: Uses): Reference {
  return uses.find(({ row }) => !row.onlyNearMiss) ?? uses[0];
}

function absence(reference: Reference): Pick<Fault, 'path' | 'identity' | 'cause'> & { lack: string } {
  const { to, name, namespace, path } = reference;
  return {
    path: formatPath(path),
    lack: `${named(reference)} does not exist${namespace ? ` in namespace ${namespace}` : ''}`,
    identity: targetOf(reference),
    cause: `${to.kind} ${name} does not exist`,
  };
}

function absentFault(uses: Uses, answer: Extract<Resolution, { is: 'absent' }>, context: Context): Fault {
  const reference = gravestOf(uses);
  const { lack, ...fault } = absence(reference);
  const { similar, obstacle, isInDoubt } = answer;
  const rename = similar && editing(context, reference, pointingAt(similar, uses, context));
  return {
    ...fault,
    message: `${lack}${obstacle ? `, and ${obstacle.problem}` : ''}, so ${reference.row.consequence}`,
    fix: obstacle
      ? inSource(context, obstacle.fix)
      : [
          creating(context, uses),
          ...(rename ? [{ or: rename, if: `you meant ${quoted(similar.name)}` }] : []),
        ],
    certainty: certaintyOf(uses, context, isInDoubt || obstacle?.isInDoubt),
    secondLook: () => obstacle !== undefined || comesLater(reference, context),
  };
}

/** What to say of the other object, where it is not simply that it exists. */
const BESIDE: Partial<Record<NearMiss['sign'], (other: string) => string>> = {
  spelling: (other) => `and other objects name ${other}`,
  others: (other) => `which has only others, such as ${other}`,
};

function nearMissFault(
  uses: Uses,
  answer: Extract<Resolution, { is: 'near-miss' }>,
  context: Context,
): Fault {
  const reference = gravestOf(uses);
  const { lack, ...fault } = absence(reference);
  const { meant, unseen, isInDoubt } = answer;
  const { sign } = meant;
  const other =
    sign === 'namespace'
      ? `one of that name in namespace ${meant.namespace}`
      : sign === 'kind'
        ? named(meant)
        : `${(sign === 'unused' || sign === 'renamed') && !reference.to.isShared ? 'an unused ' : ''}${quoted(meant.name)}`;
  const so = `so ${reference.row.consequence}`;
  const steps = sign === 'others' ? [] : pointingAt(meant, uses, context);
  const isPlain = sign === 'typo' || sign === 'kind';
  const create = creating(context, uses);
  const pointing = editing(context, reference, steps);
  // Only its disuse speaks for it, so to name it could swap one application's object for another's.
  const isGuessed =
    sign === 'unused' &&
    uses.every(({ row, parts }) => !row.suits && parts.every(({ what }) => what !== 'key'));
  return {
    ...fault,
    message: unseen
      ? `these files have no ${named(reference)}, but have ${sign === 'others' ? 'only others, such as ' : ''}${other}, ${so} unless the cluster has it`
      : `${lack}, ${BESIDE[sign]?.(other) ?? `but ${other} does`}, ${so}`,
    fix:
      steps.length === 0
        ? create
        : isGuessed
          ? [create, { or: pointing, if: `you meant ${quoted(meant.name)}` }]
          : [...pointing, ...(isPlain ? [] : [{ or: create }])],
    certainty: certaintyOf(uses, context, unseen !== undefined || isInDoubt),
    secondLook: () => !isPlain && comesLater(reference, context),
  };
}

function unknownKindFault(reference: Reference, context: Context): Fault {
  const { to, holder, row, unknownKind: { kind = '', isOnlyGroup, isGuessed } = {} } = reference;
  const group = typeof holder.value.apiVersion === 'string' ? holder.value.apiVersion : undefined;
  return {
    path: formatPath([...holder.path, (isOnlyGroup ? row.group : row.kind) ?? '']),
    message: `${group ? `${group} has` : 'there is'} no kind ${kind}, so ${row.consequence}`,
    fix: editing(context, reference, [
      ...toKind(reference, to, context),
      ...(isGuessed ? ["or the workload's own kind"] : []),
    ]),
    // With no group, a custom resource may have that kind.
    certainty: group === undefined || isBuiltInGroup(groupOf(group)) || isOnlyGroup ? 'certain' : 'likely',
  };
}

/** Whether the tools would apply the target after the object that names it, so that a warning now would be noise. */
export function comesLater({ to, name = '', namespace }: Reference, context: Context): boolean {
  const { write, facts, argocd } = context;
  if (!to.comesFirst || isWrittenByFlux(write)) return true;
  // Argo CD applies accounts first, and the rest by waves of its user's choosing.
  if (to === SERVICE_ACCOUNT) return false;
  if (argocd) return true;
  // A StatefulSet comes after a Deployment that mounts one of its numbered claims.
  if (to === CLAIM) return /-\d+$/.test(name);
  // Custom resources come last, and so a Certificate after the pod that mounts its Secret.
  const installed = facts.listSoFar(crds).objects;
  const { suppliers } = tablesOf(context);
  if (suppliers.some(({ from, makes }) => makes === to.kind && crdOf(from, installed))) return true;
  // Roles come first, so a right to create it is all that shows a Job or a controller to come.
  return to.fact !== undefined && namespace !== undefined && isCreatableIn(namespace, to.fact, facts);
}
