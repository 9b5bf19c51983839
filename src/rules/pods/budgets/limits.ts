// Budgets whose limit leaves no pod to spare.
import { nameOf } from '../../../kube/object.ts';
import { coversWorkload } from '../../../model/scaling/budgets.ts';
import type { Fault } from '../../../engine/finding.ts';
import { setField, type Step } from '../../../engine/fix.ts';
import type { Context } from '../../../engine/rule.ts';
import type { Budget } from '../../../facts/scaling.ts';
import { Unknown } from '../../../facts/source.ts';
import { daemonSets, type Workload } from '../../../facts/workloads.ts';
import { childOf } from '../../../kube/edits.ts';
import {
  allowingOneEviction,
  DRAINS_HANG,
  leavesRoom,
  type Shortfall,
  shortfallOf,
} from '../../../model/scaling/budgets.ts';
import { Neighbours } from '../../../model/scaling/neighbours.ts';
import { counted, someOf } from '../../../util/phrases.ts';
import { truncate } from '../../../util/printable.ts';

const ALLOW_ONE = setField(['spec', 'maxUnavailable'], 1);
const REPLACE_MINIMUM: Step[] = [ALLOW_ONE, { remove: ['spec', 'minAvailable'] }];

/** The fault of a budget that allows nothing however many pods there are. */
export function absoluteFault({ spec = {} }: Budget): Fault | undefined {
  const fault = (path: string, cause: string, fix: Fault['fix']): Fault => ({
    path,
    message: `${cause}, ${DRAINS_HANG}`,
    fix,
  });
  const { minAvailable, maxUnavailable } = spec;
  if (maxUnavailable === 0 || maxUnavailable === '0%') {
    return fault('spec.maxUnavailable', `maxUnavailable is ${maxUnavailable}`, ALLOW_ONE);
  }
  if (minAvailable === '100%') return fault('spec.minAvailable', 'minAvailable is 100%', REPLACE_MINIMUM);
  if ((minAvailable ?? maxUnavailable ?? undefined) !== undefined) return undefined;
  return fault('spec', 'the budget has neither minAvailable nor maxUnavailable', ALLOW_ONE);
}

function atFloor(budget: Budget, { most }: Shortfall): string {
  return most === Infinity || leavesRoom(budget, most) ? " at its autoscaler's minimum" : '';
}

const runningMore = (floor: string): Step => ({
  or: floor ? "raise the autoscaler's minReplicas" : 'run more replicas',
});

export function* tooFewPods(budget: Budget, context: Context): Iterable<Fault | Unknown> {
  const neighbours = new Neighbours(context);
  const shortfall = shortfallOf(budget, neighbours, context);
  const { unknown, unknownFloor } = neighbours;
  yield* [unknown ?? unknownFloor ?? []].flat();
  if (!shortfall) return;
  const floor = atFloor(budget, shortfall);
  // The disruption controller also counts pods that no workload makes.
  if (!floor && hasCurrentStatus(budget) && budget.status?.disruptionsAllowed) return;
  yield {
    path: 'spec.minAvailable',
    message:
      `minAvailable is ${budget.spec?.minAvailable} and the budget covers only ${counted(shortfall.pods, 'pod')}, ` +
      `of ${someOf(shortfall.workloads.map(nameOf))}${floor}, ${DRAINS_HANG}${unknown ? ' unless the cluster runs more' : ''}`,
    fix: [...REPLACE_MINIMUM, runningMore(floor)],
    certainty: unknown || floor ? 'likely' : 'pending',
    // Kustomize applies an autoscaler after the budget.
    secondLook:
      !floor && !context.write.oldObject && shortfall.workloads.some((one) => one.hasDefaultReplicas),
    identity: 'too few pods',
  };
}

/** For a workload, or its autoscaler, that arrives after the budget. */
export function* tooFewPodsFor(
  budget: Budget,
  workload: Workload,
  context: Context,
): Iterable<Fault | Unknown> {
  const neighbours = new Neighbours(context);
  const shortfall = shortfallOf(budget, neighbours, context, workload);
  if (neighbours.unknown) return yield neighbours.unknown;
  if (neighbours.unknownFloor) yield neighbours.unknownFloor;
  if (!shortfall) return;

  const isOnWorkload = workload === context.object;
  const floor = atFloor(budget, shortfall);
  yield {
    path: isOnWorkload ? 'spec.replicas' : 'spec.minReplicas',
    message:
      `${nameOf(budget)} has minAvailable: ${budget.spec?.minAvailable} and covers only ` +
      `${counted(shortfall.pods, 'pod')}${floor && ` of ${nameOf(workload)}${floor}`}, ${DRAINS_HANG}`,
    fix: [allowingOneEviction(budget), runningMore(floor)],
    certainty: floor ? 'likely' : 'pending',
    harmOfDenial: context.write.oldObject && 'fewer replicas are never refused',
    identity: budget.metadata.name,
  };
}

function hasCurrentStatus({ metadata, status }: Budget): boolean {
  return status?.observedGeneration === childOf(metadata, 'generation');
}

/** The disruption controller counts every pod, whoever made it, so a scan believes what it reports. */
export function statusFault(budget: Budget, { facts, write }: Context): Fault | undefined {
  const { status = {} } = budget;
  const { disruptionsAllowed, currentHealthy = 0, expectedPods = 0, disruptedPods = {} } = status;
  if (disruptionsAllowed !== 0) return undefined;
  const failure = status.conditions?.find(({ reason }) => reason === 'SyncFailed');
  const isCurrent = hasCurrentStatus(budget) && Object.keys(disruptedPods ?? {}).length === 0;
  if (!failure && !(isCurrent && expectedPods > 0 && currentHealthy >= expectedPods)) return undefined;

  const { objects } = facts.listSoFar(daemonSets, write.namespace);
  // A drain leaves a DaemonSet's pods where they are.
  if (objects.some((daemonSet) => coversWorkload(budget, daemonSet))) return undefined;
  return failure
    ? {
        path: 'spec.selector',
        message: `the cluster cannot work the budget out (${truncate(failure.message ?? '', 200)}), ${DRAINS_HANG}`,
        fix: 'narrow the selector to pods whose controller has a scale, or use minAvailable with a whole number',
        certainty: 'likely',
      }
    : {
        path: 'spec.minAvailable',
        message: `the budget has ${counted(currentHealthy, 'pod')}, all healthy, and allows no disruption, ${DRAINS_HANG}`,
        fix: [setField(['spec', 'minAvailable'], currentHealthy - 1), { or: 'run more pods' }],
        certainty: 'likely',
      };
}
