// A fault on today's nodes is reported only if nothing in sight could still cure it.
import * as z from 'zod';
import type { Fault } from '../../engine/finding.ts';
import { choice } from '../../engine/option-types.ts';
import type { Context } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import { nodePools } from '../../facts/nodes.ts';
import { Unknown } from '../../facts/source.ts';
import { CHANGE, rulesGiving } from '../../graph/rights.ts';
import type { Requirement } from '../../kube/selector.ts';
import { MUTATOR_NEEDS, possibleMutator } from '../../model/created-pod/mutators.ts';
import { hasPassedApiServer } from '../../delivery/write.ts';
import { type Constraints, NODE_NAME } from '../../model/scheduling/constraints.ts';
import { couldLaunchFor, keysOnNodes, NODE_AUTOSCALER_NEEDS, nodeAutoscalerOf } from './node-autoscalers.ts';
import type { Placement } from './placement.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { deviceClasses } from '../../facts/nodes.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import { clusterRoles } from '../../facts/rbac.ts';
import { memoized } from '../../kube/indexing.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { isExtended } from '../../model/scheduling/constraints.ts';

export const DOUBT_NEEDS: readonly Need[] = [
  ...NODE_AUTOSCALER_NEEDS,
  namespaces,
  deviceClasses,
  ...MUTATOR_NEEDS,
];

/** Both rules go by the one option. */
export const NODE_OPTIONS = {
  id: 'unschedulable',
  options: z.strictObject({
    nodes: choice(['auto', 'fixed', 'autoscaled'])
      .default('auto')
      .describe(
        'Whether nodes of a new kind, or more of them, can appear. `fixed`: only through Karpenter NodePools. `autoscaled`: any may, so nothing that a new node would cure is reported. `auto`: undecided where a cluster autoscaler or a managed platform shows, else `fixed`. `stuck-rollout` follows it too.',
      ),
  }),
};

/**
 * Runs `find` on today's nodes, and again without whatever may yet be supplied, launched or mutated. The steps that
 * need look-ups come last.
 */
export function lastingFaults(
  context: Context,
  placement: Placement,
  find: (placement: Placement) => Fault | undefined,
): (Fault | Unknown)[] {
  const { facts, write, optionsOf } = context;
  if (!find(placement)) return [];
  const { nodes } = optionsOf(NODE_OPTIONS);
  // A DaemonSet's pod is bound to its node, so another node is no help.
  const newNodeHelps = write.kind !== 'DaemonSet' && !placement.constraints.pod.spec.nodeName;
  if (newNodeHelps && nodes === 'autoscaled') return [];
  const remaining = (constraints: Constraints): Fault | undefined =>
    newNodeHelps && facts.list(nodePools).some((pool) => couldLaunchFor({ ...placement, constraints }, pool))
      ? undefined
      : find({ ...placement, constraints });

  const relaxed = withoutWhatIsComing(placement, context);
  const fault = remaining(relaxed);
  if (!fault) return [];
  const autoscaler = newNodeHelps && nodes === 'auto' && nodeAutoscalerOf(context, placement.nodes);
  if (autoscaler) {
    return [
      new Unknown(
        'may-be-supplied',
        `today's nodes leave a pod no place, but ${autoscaler} may add one: set the option nodes of unschedulable to fixed or autoscaled`,
      ),
    ];
  }

  const atBest = remaining(atBestMutated(relaxed));
  const isMutated = write.kind === 'Pod' && hasPassedApiServer(write);
  const mutator = atBest?.path !== fault.path && !isMutated && possibleMutator(context, relaxed.pod);
  if (!mutator) return [fault];
  return [
    atBest ??
      new Unknown(
        'may-be-supplied',
        `the pod has no place as written, but ${mutator} may change its tolerations or requests`,
      ),
  ];
}

const EVERY_TAINT = [{ operator: 'Exists' }];
const ALWAYS: Requirement = { key: NODE_NAME, operator: 'Exists' };
const NODE_WRITES = ['nodes', 'nodes/status'].map((resource) => ({ verbs: CHANGE, group: '', resource }));
/** Every real node has these, so a snapshot that leaves one out says nothing of it. */
const OF_EVERY_KUBELET = /^kubernetes\.io\/(os|arch)$/;
const DEFAULT_TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';

/** Whether the batch installs something that may write to Nodes, as feature discovery and GPU operators do. */
const changesNodes = memoized(
  (batch: ObjectSet) =>
    batch.objects.some(({ kind }) => kind === 'NodeFeatureRule') ||
    batch
      .ofKind(clusterRoles)
      .some((role) => NODE_WRITES.some((right) => rulesGiving(role, right).length > 0)),
);

/** A device plugin registers through a socket in the kubelet's folder. */
const hasDevicePlugin = memoized((batch: ObjectSet) =>
  batch
    .ofKind({ group: 'apps', kind: 'DaemonSet' })
    .some(
      (daemon) =>
        /device-plugin/.test(daemon.metadata.name ?? '') ||
        podTemplateOf(daemon)?.spec.volumes?.some((volume) =>
          /\/device-plugins\b/.test(volume?.hostPath?.path ?? ''),
        ),
    ),
);

function isStillToCome(resource: string, { batch, facts }: Context): boolean {
  if (!isExtended(resource)) return false;
  if (hasDevicePlugin(batch) || changesNodes(batch)) return true;
  return facts
    .list(deviceClasses)
    .some(({ metadata, spec }) =>
      [spec?.extendedResourceName, `deviceclass.resource.kubernetes.io/${metadata.name}`].includes(resource),
    );
}

/** Without the labels and devices that the batch or a DRA driver supplies, and the taints that its namespace may tolerate. */
function withoutWhatIsComing({ constraints, nodes }: Placement, context: Context): Constraints {
  const { batch, facts, write } = context;
  const isComing = ({ key }: { key: string }): boolean =>
    (changesNodes(batch) || OF_EVERY_KUBELET.test(key)) && key !== NODE_NAME && !keysOnNodes(nodes).has(key);
  const { annotations } = facts.get(namespaces, write.namespace ?? '')?.metadata ?? {};
  return {
    pod: constraints.pod,
    selector: constraints.selector.filter((requirement) => !isComing(requirement)),
    terms: constraints.terms?.map((term) =>
      term.map((requirement) => (isComing(requirement) ? ALWAYS : requirement)),
    ),
    topologies: constraints.topologies.filter((topology) => !isComing(topology)),
    tolerations: annotations?.[DEFAULT_TOLERATIONS] ? EVERY_TAINT : constraints.tolerations,
    requests: new Map([...constraints.requests].filter(([resource]) => !isStillToCome(resource, context))),
  };
}

/** The best that a mutating webhook would do. Such webhooks add tolerations and resize pods, but leave selectors in place. */
function atBestMutated(constraints: Constraints): Constraints {
  return { ...constraints, tolerations: EVERY_TAINT, requests: new Map() };
}
