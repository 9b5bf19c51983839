// The disruption controller's arithmetic, with every pod healthy.
import type { Context } from '../../../engine/rule.ts';
import { autoscalers, type Budget } from '../../../facts/scaling.ts';
import { type Workload, workloads } from '../../../facts/workloads.ts';
import { isRecord, type KubeObject } from '../../../kube/object.ts';
import { selects } from '../../../kube/selector.ts';
import { type Neighbours, scales } from './neighbours.ts';

/** Most budgets are settled by these, which saves listing the rest. */
const USUAL_KINDS = ['Deployment', 'StatefulSet'];

const KEDA = { group: 'keda.sh', kind: 'ScaledObject' };

/** A budget whose `minAvailable` takes every pod. */
export interface Shortfall {
  pods: number;
  workloads: Workload[];
}

/** An empty selector selects every pod in `policy/v1`, and none before it. */
export function selectsNothing({ apiVersion, spec }: Budget): boolean {
  const selector = spec?.selector;
  if (!isRecord(selector)) return true;
  const terms =
    Object.keys(selector.matchLabels ?? {}).length + (spec?.selector?.matchExpressions?.length ?? 0);
  return terms === 0 && apiVersion !== 'policy/v1';
}

export function covers(budget: Budget, { spec }: Workload): boolean {
  return (
    Boolean(spec?.template) &&
    selects(budget.spec?.selector, spec?.template?.metadata?.labels) &&
    !selectsNothing(budget)
  );
}

/** Whether `minAvailable` can spare one of so many pods. A percentage rounds up. */
export function leavesRoom({ spec }: Budget, pods: number): boolean {
  const minimum = spec?.minAvailable ?? 0;
  const needed = typeof minimum === 'string' ? Math.ceil((Number.parseInt(minimum) * pods) / 100) : minimum;
  return !(needed >= pods);
}

/** `incoming` takes the place of the cluster's copy of a workload. */
export function shortfallOf(
  budget: Budget,
  neighbours: Neighbours,
  context: Context,
  incoming?: Workload,
): Shortfall | undefined {
  if (!budget.spec?.minAvailable) return undefined;
  const shortfall: Shortfall = { pods: 0, workloads: [] };
  const add = (workload: Workload): void => {
    const pods = mostPodsOf(workload, neighbours, context);
    shortfall.pods += pods;
    if (pods > 0) shortfall.workloads.push(workload);
  };
  const hasRoom = (): boolean => shortfall.pods === Infinity || leavesRoom(budget, shortfall.pods);

  if (incoming) add(incoming);
  for (const usual of [true, false]) {
    if (hasRoom()) return undefined;
    for (const [kind, fact] of workloads) {
      if (USUAL_KINDS.includes(kind) !== usual) continue;
      for (const workload of candidatesFor(budget, neighbours.list(fact))) {
        const isReplaced = incoming?.kind === kind && incoming.metadata.name === workload.metadata.name;
        if (!isReplaced && covers(budget, workload)) add(workload);
        if (hasRoom()) return undefined;
      }
    }
  }
  return shortfall.pods === 0 || hasRoom() ? undefined : shortfall;
}

const labelIndexes = new WeakMap<readonly Workload[], Map<string, Workload[]>>();

/** Those whose pods have the selector's rarest label, so that each budget need not try every workload. */
function candidatesFor({ spec }: Budget, all: readonly Workload[]): readonly Workload[] {
  const index = labelIndexes.get(all) ?? byPodLabel(all);
  labelIndexes.set(all, index);
  return Object.entries(spec?.selector?.matchLabels ?? {})
    .map(([key, value]): readonly Workload[] => index.get(`${key}=${value}`) ?? [])
    .reduce((fewest, some) => (some.length < fewest.length ? some : fewest), all);
}

function byPodLabel(all: readonly Workload[]): Map<string, Workload[]> {
  const index = new Map<string, Workload[]>();
  for (const workload of all) {
    for (const [key, value] of Object.entries(workload.spec?.template?.metadata?.labels ?? {})) {
      const label = `${key}=${value}`;
      if (!index.get(label)?.push(workload)) index.set(label, [workload]);
    }
  }
  return index;
}

/** Infinity where the manifests do not say. */
function mostPodsOf(workload: Workload, neighbours: Neighbours, { batch, subject }: Context): number {
  const isKedaTarget = ({ spec }: KubeObject): boolean =>
    isRecord(spec) && isRecord(spec.scaleTargetRef) && spec.scaleTargetRef.name === workload.metadata.name;
  if (workload.kind === 'DaemonSet' || batch.ofKind(KEDA, subject.namespace).some(isKedaTarget))
    return Infinity;
  const autoscaler = neighbours.list(autoscalers).find((candidate) => scales(candidate, workload));
  return autoscaler?.spec?.maxReplicas ?? workload.spec?.replicas ?? 1;
}
