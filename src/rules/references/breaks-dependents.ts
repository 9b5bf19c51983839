import { asTarget, defineRule, type Target } from '../../engine/rule.ts';
import type { Operation } from '../../delivery/write.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { limitRanges, resourceQuotas } from '../../facts/resource-limits.ts';
import { referenceNeeds } from '../../graph/references/faults.ts';
import type { Row } from '../../graph/references/row.ts';
import { isCustomKind } from '../../graph/references/targets.ts';
import { isServing, SERVING } from '../../graph/selection/backwards.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, isNamespace, type ResourceType } from '../../kube/object.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { BACKWARD_ROWS, DEPENDENT_NEEDS } from '../../graph/references/dependents.ts';
import { destinationRules } from '../../graph/references/istio-hosts.ts';
import { BUDGET_NEEDS } from '../../model/scaling/budgets.ts';
import { REFUSAL_NEEDS } from '../../model/stored-pods/refusals.ts';
import { BROKEN_REFERENCE_NEEDS } from './broken-references.ts';
import { DESELECTION_NEEDS, deselectionFaults, standingDeselections } from './deselections.ts';
import { lastBackendFaults } from './last-backends.ts';
import { deletionFaults, lossFaults, needsItsTarget, subsetLossFaults } from './removals.ts';
import { scalingFaults } from './scalings.ts';
import { limitFaults, podSecurityFaults } from './tightenings.ts';

const SCALED = SERVING.filter(({ kind }) => kind !== 'DaemonSet');

function on(operations: readonly Operation[], ...types: readonly ResourceType[]): Target[] {
  return types.map((type) => ({ ...asTarget(type), operations }));
}

/** The built-in kinds that some of the table's rows lead to. */
function targetsOfRows(isWanted: (row: Row) => unknown): ResourceType[] {
  const referents = new Set(BACKWARD_ROWS.filter(isWanted).flatMap(({ to }) => to));
  return [...referents].flatMap((to) => (isCustomKind(to) ? [] : (to.fact ?? [])));
}

const configMapNamed = (name: string): string => `apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}, namespace: shop}
`;

export const breaksDependents = defineRule({
  id: 'breaks-dependents',
  defaultAction: 'warn',
  summary: 'A delete or an edit that breaks other objects the next time that they start',
  explanation: `Running pods carry on when what they need goes away, so the failure comes days later, at the
next restart. This rule finds:

- the delete of a ConfigMap, Secret, claim, ServiceAccount, class or Service that is in use
- the removal of a key, port or Istio subset that is in use. A removed key reaches the webhook from Kubernetes 1.30
- the delete of the last workload behind a Service that an Ingress or a route uses
- a change of labels or port names that leaves a Service or monitor without its targets. It is never refused
- a stricter Pod Security level, quota or LimitRange that will refuse the pods of existing workloads
- scaling to where a disruption budget blocks drains, or up from zero when the pods will not start. Scaling
  is never refused

The dependents that it looks at are Deployments, StatefulSets, DaemonSets, CronJobs, Rollouts, Ingresses,
routes, Services and monitors. A pull secret does not count, as the kubelet tries the pull without it.

It says nothing when the dependents are applied or deleted too, or when a controller will make the object
again. Where the next write may take the dependents away, as in a Helm release or a GitOps sync, it waits
for the second look.

An object's users may go next. So the rule waits for the second look if both are in one Helm release or ApplySet, if a
ServiceAccount makes the change, or if an apply changes selected labels or port names.

\`kubectl delete -f\` and \`apply --prune -l\` give no such sign, so a ConfigMap that goes before its workloads gets a warning.
Ignore it, or delete the workloads first.`,
  examples: {
    operation: 'DELETE',
    cluster: [
      exampleDeployment(`${PLAIN_CONTAINER}\n    envFrom: [{configMapRef: {name: settings-v2}}]`),
      configMapNamed('settings-v1'),
      configMapNamed('settings-v2'),
    ].join('---\n'),
    failing: configMapNamed('settings-v2'),
    passing: configMapNamed('settings-v1'),
  },
  targets: [
    ...on(['DELETE'], ...targetsOfRows(needsItsTarget), destinationRules, ...SERVING),
    ...on(['UPDATE'], ...targetsOfRows(({ key, port }) => key ?? port), destinationRules),
    ...on(['CREATE', 'UPDATE'], resourceQuotas),
    ...on(['CREATE', 'UPDATE', 'DELETE'], limitRanges),
    ...on(
      ['UPDATE'],
      namespaces,
      ...SERVING,
      ...SCALED.map((type) => ({ ...type, resource: `${type.resource}/scale` })),
    ),
  ],
  // An object in a file or a release may replace a stored one, and a policy's rows may lead to any kind.
  everyKind: ['CREATE', 'DELETE'],
  // A scan meets the dependents themselves.
  runsIn: ['admission', 'release', 'check', 'second-look'],
  comparesObjects: true,
  ignoresImages: true,
  judgesRemovals: true,
  oncePerWorkload: true,
  warnsOnScaleDown: true,
  needs: [
    ...DEPENDENT_NEEDS,
    ...BROKEN_REFERENCE_NEEDS,
    ...referenceNeeds('pod-prerequisites'),
    ...DESELECTION_NEEDS,
    ...REFUSAL_NEEDS,
    ...BUDGET_NEEDS,
    destinationRules,
    namespaces,
    resourceQuotas,
    limitRanges,
  ],
  check(context) {
    const { write, object } = context;
    // What a controller owns is its own to change, or to make again.
    if (controllerOf(object) && write.group === '') return [];
    const isDelete = write.operation === 'DELETE';
    if (isKind(object, destinationRules)) return subsetLossFaults(context);
    if (isKind(object, limitRanges) || isKind(object, resourceQuotas))
      return isDelete && write.kind === resourceQuotas.kind ? [] : limitFaults(context);
    if (isServing(object))
      return isDelete
        ? lastBackendFaults(context)
        : [...scalingFaults(context), ...deselectionFaults(context)];
    if (isDelete) return deletionFaults(context);
    if (isNamespace(write)) return podSecurityFaults(context);
    return write.group === '' ? [...lossFaults(context), ...deselectionFaults(context)] : [];
  },
  checks: [{ runsIn: ['second-look'], check: standingDeselections }],
});
