// What a namespace's quotas and LimitRanges make of a workload.
import { command } from '../../engine/command.ts';
import type { Fault } from '../../engine/finding.ts';
import { linesOf, setField } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { claims } from '../../facts/claims.ts';
import type { Need } from '../../facts/fact.ts';
import { podTemplates } from '../../facts/pod-templates.ts';
import { priorityClasses } from '../../facts/pod-classes.ts';
import { type LimitRange, limitRanges, podLimitRanges, resourceQuotas } from '../../facts/resource-limits.ts';
import { autoscalerFloors } from '../../facts/scaling.ts';
import { Unknown } from '../../facts/source.ts';
import { PRIORITY_CLASS } from '../../graph/references/referents.ts';
import { formatPath } from '../../kube/field-path.ts';
import type { PodTemplate } from '../../kube/workload.ts';
import {
  CREATED_POD_NEEDS,
  withDefaults,
  withProxies,
  withRuntime,
} from '../../model/created-pod/created-pod.ts';
import { MUTATOR_NEEDS, possibleMutator } from '../../model/created-pod/mutators.ts';
import { hasPodLevelResources, rangeItems } from '../../model/pod/amounts.ts';
import { effectivePod, type EffectivePod, specPath } from '../../model/pod/effective-pod.ts';
import { consequenceFor } from '../../model/pod/makers.ts';
import type { Violation } from '../../model/pod/violation.ts';
import type { ClaimTemplate } from '../../model/resources/claim-templates.ts';
import { brokenBound } from '../../model/resources/limit-ranges.ts';
import { isInScope, scopesOf } from '../../model/resources/quotas.ts';
import { resourceViolations } from '../../model/resources/violations.ts';
import { replicasOf, SCALABLE_FACTS } from '../../model/scaling/neighbours.ts';
import { unless } from '../../util/phrases.ts';
import { claimsToCome, quotaFault } from './quota-room.ts';

export const RESOURCE_NEEDS: readonly Need[] = [
  resourceQuotas,
  podLimitRanges,
  claims,
  priorityClasses,
  autoscalerFloors,
  ...podTemplates.values(),
  ...SCALABLE_FACTS,
  ...CREATED_POD_NEEDS,
  ...MUTATOR_NEEDS,
];

export function resourceFaults(template: PodTemplate, context: Context): (Fault | Unknown)[] {
  const { facts, write, object } = context;
  const quotas = facts.list(resourceQuotas, write.namespace);
  const ranges = facts.list(limitRanges, write.namespace);
  const isBounded = ranges.length > 0 || quotas.length > 0 || hasPodLevelResources(template.spec);
  const written = isBounded && effectivePod(object);
  if (!written) return [];

  const pod = withProxies(context, withDefaults(context, written, ranges));
  // A mesh's init container takes its proxy's amounts, so one fix serves both.
  const violations = new Map(
    resourceViolations(pod, quotas, context).map((violation) => [linesOf(violation.fix).join(), violation]),
  );
  if (violations.size > 0)
    return Array.from(violations.values(), (violation) => violationFault(violation, pod, context));

  const withOverhead = quotas.length > 0 ? facts.attempt(() => withRuntime(context, pod)) : pod;
  const podBounds = ranges.length > 0 && facts.attempt(() => facts.list(podLimitRanges, write.namespace));
  const { count, autoscaler } = replicasOf(context);
  const toCome = claimsToCome(context, pod, quotas, count);
  const charged = withOverhead instanceof Unknown ? pod : withOverhead;
  return [
    ...claimSizeFaults(toCome, ranges),
    ...[
      facts.attempt(() => quotaFault(context, charged, { count, autoscaler, claims: toCome })) ?? [],
    ].flat(),
    ...[withOverhead, podBounds].filter((read) => read instanceof Unknown),
  ];
}

function violationFault(
  { path, problem, fix, container, certainty }: Violation,
  pod: EffectivePod,
  context: Context,
): Fault {
  const mutator = possibleMutator(context, pod);
  const doubt = (container?.injectedBy && pod.doubt) ?? (mutator && `it is set by ${mutator}`);
  return {
    path,
    message: `${problem}, ${consequenceFor(context.write)}${unless(doubt)}`,
    fix,
    certainty: doubt ? 'likely' : certainty,
    identity: problem,
  };
}

function claimSizeFaults(templates: readonly ClaimTemplate[], ranges: readonly LimitRange[]): Fault[] {
  return templates.flatMap(({ name, spec, path, isKept }) => {
    const size = spec?.resources?.requests?.storage;
    const broken = size && brokenBound(size, 'storage', rangeItems(ranges, 'PersistentVolumeClaim'));
    if (!broken) return [];
    const field = [...path, 'resources', 'requests', 'storage'];
    return {
      path: formatPath(field),
      message: `the claim template "${name}" asks for ${size}, ${broken.how}, so its claim will be refused and the pod will never run`,
      fix: [
        setField(field, broken.amount),
        ...(isKept
          ? [
              {
                or: 'change the LimitRange',
                if: 'the StatefulSet exists, as its claim templates cannot change',
              },
            ]
          : []),
      ],
      // The controller takes a claim that someone has made by hand.
      certainty: 'likely',
      identity: `claim template ${name}`,
    };
  });
}

/** The API does not show that GKE limits the critical classes, but GKE keeps this quota for its own pods because of it. */
const GKE_QUOTA = { name: 'gcp-critical-pods', namespace: 'kube-system' };

/** GKE admits a pod of a critical priority class only under a quota that is scoped to the class. */
export function criticalClassFaults({ spec }: PodTemplate, { facts, write, object }: Context): Fault[] {
  const { namespace = '' } = write;
  const pod = PRIORITY_CLASS.builtIn?.includes(spec.priorityClassName ?? '') && effectivePod(object);
  if (!pod || !facts.get(resourceQuotas, GKE_QUOTA.name, GKE_QUOTA.namespace)) return [];
  const isCovered = facts
    .list(resourceQuotas, namespace)
    .flatMap(scopesOf)
    .some((scope) => scope.scopeName === 'PriorityClass' && isInScope(scope, pod, facts));
  if (isCovered) return [];
  const path = specPath(pod, undefined, 'priorityClassName');
  return [
    {
      path: formatPath(path),
      message: `GKE admits ${spec.priorityClassName} only under a ResourceQuota for that class, and namespace ${namespace} has none, ${consequenceFor(write)}`,
      fix: [
        command`kubectl -n ${namespace} create quota critical-pods --hard=pods=1G --scopes=PriorityClass`,
        { or: { remove: path } },
      ],
      certainty: 'likely',
    },
  ];
}
