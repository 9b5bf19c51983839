// A budget that is relative to the number of pods asks each pod's controller for its scale. Jobs and DaemonSets
// have none, and while one such pod exists, even a finished one, the budget allows nothing at all.
import { isHook } from '../../../delivery/hooks.ts';
import type { Fault } from '../../../engine/finding.ts';
import { setField } from '../../../engine/fix.ts';
import type { Context } from '../../../engine/rule.ts';
import type { Fact } from '../../../facts/fact.ts';
import type { Budget } from '../../../facts/scaling.ts';
import { cronJobs, daemonSets, jobs, type Workload, workloads } from '../../../facts/workloads.ts';
import { childOf } from '../../../kube/edits.ts';
import { controllerOf, nameOf } from '../../../kube/object.ts';
import { podTemplateOf } from '../../../kube/workload.ts';
import { mergePatch } from '../../../model/kubectl.ts';
import { hasFinished, runsElsewhere } from '../../../model/pod/makers.ts';
import { byPodLabels, coversWorkload, DRAINS_HANG } from '../../../model/scaling/budgets.ts';

export const UNSCALED: readonly Fact<Workload>[] = [cronJobs, jobs, daemonSets];

export function isRelative({ spec }: Budget): boolean {
  return typeof spec?.minAvailable === 'string' || (spec?.maxUnavailable ?? undefined) !== undefined;
}

/** Hooks and Jobs with a time to live are there only briefly. */
export function leavesPods(workload: Workload): boolean {
  const { spec } = workload;
  const isBrief =
    workload.kind === 'Job' && (isHook(workload) || childOf(spec, 'ttlSecondsAfterFinished') !== undefined);
  return !isBrief && !spec?.suspend && !runsElsewhere(workload) && controllerOf(workload)?.kind !== 'CronJob';
}

/** The controller gives each pod this label, so a selector can leave them out by it. */
const addedLabel = ({ kind }: Workload): string =>
  kind === 'DaemonSet' ? 'pod-template-generation' : 'job-name';

function isLeftOut({ spec }: Budget, workload: Workload): boolean {
  const added = [addedLabel(workload), ...(workload.kind === 'DaemonSet' ? [] : ['controller-uid'])];
  const isAdded = (key: string): boolean => added.includes(key.replace('batch.kubernetes.io/', ''));
  return (
    spec?.selector?.matchExpressions?.some(({ key, operator }) => isAdded(key) && operator !== 'Exists') ??
    false
  );
}

function coveredOf(fact: Fact<Workload>, budget: Budget, { facts, write }: Context): Workload[] {
  const { objects } = facts.listSoFar(fact, write.namespace);
  return [...byPodLabels(objects, budget.spec?.selector)].filter((workload) =>
    coversWorkload(budget, workload),
  );
}

/** The first of some workloads that would fail the budget. Of itself, a drain evicts no DaemonSet's or finished pod. */
export function workloadThatFails(
  budget: Budget,
  context: Context,
  among = unscaledOf(budget, context),
): Workload | undefined {
  const candidates = among.filter((workload) => !isLeftOut(budget, workload));
  const guardsOthers = (): boolean =>
    [...workloads.values()].some(
      (fact) => !UNSCALED.includes(fact) && coveredOf(fact, budget, context).length > 0,
    );
  return (
    candidates.find((workload) => workload.kind !== 'DaemonSet' && !hasFinished(workload)) ??
    (candidates[0] && guardsOthers() ? candidates[0] : undefined)
  );
}

function unscaledOf(budget: Budget, context: Context): Workload[] {
  const { batch, write } = context;
  return UNSCALED.flatMap((fact) =>
    coveredOf(fact, budget, context).filter((workload) =>
      leavesPods(
        (batch.find(fact, workload.metadata.name ?? '', write.namespace) as Workload | undefined) ?? workload,
      ),
    ),
  );
}

export function unscaledFault(budget: Budget, workload: Workload, { object }: Context): Fault {
  const isOnBudget = object === budget;
  const terms = [
    ...(budget.spec?.selector?.matchExpressions ?? []),
    { key: addedLabel(workload), operator: 'DoesNotExist' },
  ];

  return {
    path: isOnBudget ? 'spec.selector' : `${podTemplateOf(workload)?.prefix}metadata.labels`,
    message:
      `${isOnBudget ? 'the budget' : nameOf(budget)} selects the pods of ${nameOf(workload)}, which has no scale, ` +
      `and cannot be worked out while one of them exists, ${DRAINS_HANG}`,
    fix: [
      isOnBudget
        ? setField(['spec', 'selector', 'matchExpressions'], terms)
        : mergePatch('poddisruptionbudget', budget.metadata, {
            spec: { selector: { matchExpressions: terms } },
          }),
      { or: `give the pods of ${nameOf(workload)} other labels` },
    ],
    certainty: 'likely',
    identity: `${budget.metadata.name} ${workload.metadata.name}`,
  };
}
