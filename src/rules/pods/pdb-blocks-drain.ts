import { isJudgedToo } from '../../delivery/together.ts';
import type { Fault } from '../../engine/finding.ts';
import { asTarget, type Context, defineRule } from '../../engine/rule.ts';
import { type Autoscaler, autoscalers, type Budget, disruptionBudgets } from '../../facts/scaling.ts';
import { Unknown } from '../../facts/source.ts';
import { type Workload, workloads } from '../../facts/workloads.ts';
import { controllerOf } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import {
  BUDGET_NEEDS,
  budgetsFor,
  coversWorkload,
  leavesRoom,
  selectsNothing,
} from '../../model/scaling/budgets.ts';
import { outsideOf, SCALABLE, scales } from '../../model/scaling/neighbours.ts';
import { absoluteFault, statusFault, tooFewPods, tooFewPodsFor } from './budgets/limits.ts';
import { overlapFault, overlapping } from './budgets/overlaps.ts';
import { workloadThatFails, isRelative, leavesPods, UNSCALED, unscaledFault } from './budgets/unscaled.ts';

const exampleBudget = (limit: string): string => `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: shop
spec:
  ${limit}
  selector:
    matchLabels: {app: web}
`;

export const pdbBlocksDrain = defineRule({
  id: 'pdb-blocks-drain',
  defaultAction: 'warn',
  summary: 'A disruption budget that can never allow an eviction',
  explanation: `A PodDisruptionBudget that allows no disruption holds up a node's drain for good. This rule finds:

- \`maxUnavailable: 0\`, \`minAvailable: 100%\`, and a budget with neither field
- a \`minAvailable\` that takes every pod of the workloads which it selects. Percentages round up, and a
  workload with an autoscaler counts at its \`minReplicas\`
- a percentage or \`maxUnavailable\` that selects the pods of a Job, CronJob or DaemonSet, which have no scale
- two budgets on the same pods, which the eviction API refuses
- in a scan, a budget whose status says \`SyncFailed\`, or allows no disruption though every pod is healthy

Whichever object arrives last gets the finding. When they are checked together, the budget does.

The rule leaves alone hook Jobs, Jobs with a time to live, and a budget that an operator owns: operators block
evictions on purpose, and move the pods themselves.`,
  examples: {
    cluster: exampleDeployment(PLAIN_CONTAINER),
    failing: exampleBudget('minAvailable: 2'),
    passing: exampleBudget('maxUnavailable: 1'),
  },
  blocksUpgrade: true,
  targets: [...[disruptionBudgets, autoscalers, ...UNSCALED].map(asTarget), ...SCALABLE],
  oncePerWorkload: true,
  // Helm writes a budget, its workload and the autoscaler in that order, so each alone may look wrong.
  comparesObjects: true,
  needs: BUDGET_NEEDS,
  diagnoses: [
    {
      of: [disruptionBudgets],
      needs: BUDGET_NEEDS,
      check(context) {
        const budget = context.object as Budget;
        const fault = controllerOf(budget) ? undefined : statusFault(budget, context);
        const isExplained =
          fault && [...budgetFaults(budget, context)].some((other) => !(other instanceof Unknown));
        return fault && !isExplained ? [fault] : [];
      },
    },
  ],
  check(context) {
    const { write, object } = context;
    if (write.kind === disruptionBudgets.kind) return budgetFaults(object as Budget, context);
    return write.kind === autoscalers.kind
      ? autoscalerFaults(object as Autoscaler, context)
      : workloadFaults(object as Workload, context);
  },
});

function* budgetFaults(budget: Budget, context: Context): Iterable<Fault | Unknown> {
  if (controllerOf(budget) || selectsNothing(budget)) return;
  const absolute = absoluteFault(budget);
  if (absolute) return yield absolute;
  const other = overlapping(budget, context);
  if (other) yield overlapFault(other);
  const unscaled = isRelative(budget) && workloadThatFails(budget, context);
  if (unscaled) yield unscaledFault(budget, unscaled, context);
  yield* tooFewPods(budget, context);
}

/** Those that came first, and so could not report it themselves. */
function earlierBudgets(workload: Workload, context: Context): Budget[] {
  const { objects } = context.facts.listSoFar(disruptionBudgets, context.write.namespace);
  return budgetsFor(outsideOf(context.batch, objects), podTemplateOf(workload)?.metadata.labels).filter(
    (budget) =>
      !isJudgedToo(context, disruptionBudgets, budget.metadata.name) &&
      coversWorkload(budget, workload) &&
      !controllerOf(budget) &&
      !absoluteFault(budget),
  );
}

function* workloadFaults(workload: Workload, context: Context): Iterable<Fault | Unknown> {
  const replicas = workload.spec?.replicas ?? 1;
  for (const budget of earlierBudgets(workload, context)) {
    if (UNSCALED.some(({ kind }) => kind === workload.kind)) {
      if (isRelative(budget) && leavesPods(workload) && workloadThatFails(budget, context, [workload]))
        yield unscaledFault(budget, workload, context);
    } else if (replicas > 0 && !leavesRoom(budget, replicas)) {
      yield* tooFewPodsFor(budget, workload, context);
    }
  }
}

function* autoscalerFaults(autoscaler: Autoscaler, context: Context): Iterable<Fault | Unknown> {
  const { facts, write } = context;
  const { scaleTargetRef: { kind = '', name = '' } = {}, minReplicas } = autoscaler.spec ?? {};
  const hasRoom = (budget: Budget): boolean =>
    leavesRoom(budget, minReplicas || 1) || isJudgedToo(context, disruptionBudgets, budget.metadata.name);
  const fact = workloads.get(kind);
  if (!fact || facts.listSoFar(disruptionBudgets, write.namespace).objects.every(hasRoom)) return;
  const workload = facts.get(fact, name, write.namespace);
  if (!workload || !scales(autoscaler, workload)) return;
  for (const budget of earlierBudgets(workload, context)) {
    const workloadReportsIt =
      isJudgedToo(context, fact, name) && !leavesRoom(budget, workload.spec?.replicas ?? 1);
    if (!hasRoom(budget) && !workloadReportsIt) yield* tooFewPodsFor(budget, workload, context);
  }
}
