// Whether a quota has room for all of a workload's pods, whoever sets their number.
import { isJudgedToo } from '../../delivery/together.ts';
import { Command } from '../../engine/command.ts';
import type { Fault } from '../../engine/finding.ts';
import type { Fix } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { claims } from '../../facts/claims.ts';
import { podTemplates } from '../../facts/pod-templates.ts';
import { limitRanges, type Quota, resourceQuotas } from '../../facts/resource-limits.ts';
import type { Autoscaler } from '../../facts/scaling.ts';
import { Unknown } from '../../facts/source.ts';
import type { Workload } from '../../facts/workloads.ts';
import { groupBy, withName } from '../../kube/indexing.ts';
import { nameOf } from '../../kube/object.ts';
import { withDefaults, withProxies } from '../../model/created-pod/created-pod.ts';
import { possibleMutator } from '../../model/created-pod/mutators.ts';
import { mergePatch } from '../../model/kubectl.ts';
import { quantityOf, rangeItems } from '../../model/pod/amounts.ts';
import { type EffectivePod, effectivePod } from '../../model/pod/effective-pod.ts';
import { consequenceFor, isIdle } from '../../model/pod/makers.ts';
import { type ClaimTemplate, claimTemplatesOf, lastClaimOf } from '../../model/resources/claim-templates.ts';
import {
  chargesOf,
  type Excess,
  excessesBesideOthers,
  excessesOf,
} from '../../model/resources/hard-limits.ts';
import { correctingUnits } from '../../model/resources/units.ts';
import { SCALABLE, scales, settingReplicas } from '../../model/scaling/neighbours.ts';
import { contextFor } from '../../model/stored-pods/refusals.ts';
import { unless } from '../../util/phrases.ts';

interface Wanted {
  count: number;
  /** The autoscaler whose `minReplicas` is the count. */
  autoscaler?: string;
  claims?: readonly ClaimTemplate[];
}

const CLAIM_KEY = /(requests\.storage|persistentvolumeclaims)$/;
const COMPUTE_KEY = /^(?:(requests|limits)\.)?(cpu|memory)$/;

/** The templates from which a claim is still to be made. None where nothing bounds claims. */
export function claimsToCome(
  { object, write, facts }: Context,
  pod: EffectivePod,
  quotas: readonly Quota[],
  pods: number,
): ClaimTemplate[] {
  const isBounded = (): boolean =>
    rangeItems(pod.ranges, 'PersistentVolumeClaim').length > 0 ||
    quotas.some(({ spec }) => Object.keys(spec?.hard ?? {}).some((key) => CLAIM_KEY.test(key)));
  return claimTemplatesOf(object, pod).filter((template) => {
    if (!isBounded()) return false;
    if (!template.isKept) return true;
    const made = facts.attempt(() =>
      withName(facts.list(claims, write.namespace), lastClaimOf(object, template, pods)),
    );
    return !made || made instanceof Unknown;
  });
}

export function quotaFault(context: Context, pod: EffectivePod, wanted: Wanted): Fault | undefined {
  const { facts, write, object } = context;
  const quotas = facts.list(resourceQuotas, write.namespace);
  const alone = excessesOf(object, pod, quotas, facts, wanted.count, wanted.claims);
  // A Job waits its turn, and a DaemonSet's pods cannot be counted.
  const hasReplicas = SCALABLE.some(({ kind }) => kind === write.kind);
  const beside = hasReplicas ? excessesBesideOthers(context, pod, quotas, wanted.count) : [];
  const excesses = [...alone, ...beside].sort((first, second) => first.fitting - second.fitting);
  const [tightest] = excesses;
  if (!tightest) return undefined;

  const { quota, key, hard, others, needed, pods, fitting } = tightest;
  const isOfPods = chargesOf(pod).has(key);
  const mutator = isOfPods && !key.endsWith('pods') ? possibleMutator(context, pod) : undefined;
  const doubt = pod.doubt ?? (mutator && `it is changed by ${mutator}`);
  const none = isOfPods ? consequenceFor(write) : 'so its claims will be refused and no pod will run';
  const isGuess = doubt !== undefined || others > 0 || !isOfPods || isIdle(object);
  return {
    path: fitting === 0 ? `${pod.prefix}spec` : 'spec.replicas',
    message:
      `${pods === 1 ? 'one pod takes' : `its ${pods} pods take`} ${key}: ${quantityOf(needed)}, and ResourceQuota ` +
      `"${quota.metadata.name}" allows the whole namespace ${quantityOf(hard)}` +
      `${others > 0 ? `, of which others use ${quantityOf(others)} now` : ''}, ` +
      `${fitting === 0 ? none : `so at most ${fitting} of them will be created`}${unless(doubt)}`,
    fix: fixFor(tightest, raising(excesses, write.namespace), pod, wanted),
    // An autoscaler that is applied next may lower the number.
    certainty: isGuess ? 'likely' : fitting > 0 ? 'pending' : 'certain',
    identity: `${quota.metadata.name} ${key}`,
  };
}

/** What the workload needs goes on top, as whatever fills the quota now stays. */
function raising(excesses: readonly Excess[], namespace: string | undefined): Command[] {
  return Array.from(
    groupBy(excesses, ({ quota }) => quota.metadata.name),
    ([name, all]) => {
      const raised = all.map(({ key, hard, others, needed, pods }) => {
        // An update needs room for one more pod.
        const surge = others > 0 ? needed / pods : 0;
        return [key, quantityOf(Math.max(hard, others) + needed + surge)];
      });
      return mergePatch('resourcequota', { name, namespace }, { spec: { hard: Object.fromEntries(raised) } });
    },
  );
}

function fixFor(
  { key, hard, others, fitting }: Excess,
  raise: Command[],
  pod: EffectivePod,
  { autoscaler }: Wanted,
): Fix {
  if (hard === 0) return raise;
  const [, bound, resource] = COMPUTE_KEY.exec(key) ?? [];
  const units = resource
    ? correctingUnits(pod, { bound: bound === 'limits' ? bound : 'requests', resource }, hard)
    : [];
  if (units.length > 0) return [...units, { or: raise, if: 'it needs that much' }];
  if (fitting > 0) return [...raise, { or: settingReplicas(fitting, autoscaler) }];
  if (others > 0) return [...raise, { or: 'scale down what else runs in the namespace' }];
  return [...raise, { or: `lower the ${key} of its ${chargesOf(pod).has(key) ? 'pods' : 'claims'}` }];
}

/** The same for a stored workload, whose number of pods the write sets from outside. */
function storedWorkloadFault(context: Context, workload: Workload, wanted: Wanted): Fault | undefined {
  const { facts, write } = context;
  const written = effectivePod(workload);
  if (!written) return undefined;
  const stored = contextFor(context, { ...workload, spec: { ...workload.spec, replicas: wanted.count } });
  const pod = withProxies(stored, withDefaults(stored, written, facts.list(limitRanges, write.namespace)));
  const quotas = facts.list(resourceQuotas, write.namespace);
  const fault = quotaFault(stored, pod, {
    ...wanted,
    claims: claimsToCome(stored, pod, quotas, wanted.count),
  });
  // Another write of the same change may make the workload's pods smaller.
  return fault && { ...fault, certainty: fault.certainty === 'likely' ? 'likely' : 'pending' };
}

function storedWorkload({ facts, write }: Context, kind: string, name: string): Workload | undefined {
  const fact = podTemplates.get(kind);
  const hasQuota = fact && facts.list(resourceQuotas, write.namespace).length > 0;
  return hasQuota ? facts.get(fact, name, write.namespace) : undefined;
}

/** Tools apply an autoscaler after its workload, which was then judged without `minReplicas`. */
export function minReplicasFaults(context: Context): Fault[] {
  const autoscaler = context.object as Autoscaler;
  const { minReplicas: count = 1, scaleTargetRef: { kind = '', name = '' } = {} } = autoscaler.spec ?? {};
  const type = podTemplates.get(kind);
  if (!type || count <= 1 || isJudgedToo(context, type, name)) return [];
  const workload = storedWorkload(context, kind, name);
  if (!workload || workload.spec?.replicas === 0 || !scales(autoscaler, workload)) return [];
  const fault = storedWorkloadFault(context, workload, { count, autoscaler: context.write.name });
  // Where not even one pod fits, the autoscaler is not the cause.
  if (fault?.path !== 'spec.replicas') return [];
  return [{ ...fault, path: 'spec.minReplicas', message: `for ${nameOf(workload)}, ${fault.message}` }];
}

/** A write to `scale` shows only the number. */
export function scaleUpFaults(context: Context): Fault[] {
  const { write } = context;
  const [from = 0, count = 0] = [write.oldObject, write.object].map(
    (one) => (one as Workload | undefined)?.spec?.replicas,
  );
  const workload = count > from ? storedWorkload(context, write.kind, write.name) : undefined;
  const fault = workload && storedWorkloadFault(context, workload, { count });
  return fault ? [{ ...fault, path: 'spec.replicas' }] : [];
}
