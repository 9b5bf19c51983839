// Budgets and autoscalers are judged with their workloads, whichever of the two arrives last.
import { setField, type Step } from '../../engine/fix.ts';
import { asTarget, type Context, type Target } from '../../engine/rule.ts';
import type { Fact } from '../../facts/fact.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import { type Autoscaler, autoscalerFloors } from '../../facts/scaling.ts';
import type { Unknown } from '../../facts/source.ts';
import { workloads } from '../../facts/workloads.ts';
import { childOf } from '../../kube/edits.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { groupOf, type KubeObject } from '../../kube/object.ts';

/** The workloads that have `replicas`. */
export const SCALABLE_FACTS = [...workloads.values()].filter(
  ({ group, kind }) => group !== 'batch' && kind !== 'DaemonSet',
);
export const SCALABLE: readonly Target[] = SCALABLE_FACTS.map(asTarget);

export function scales({ spec }: Autoscaler, { apiVersion, kind, metadata }: KubeObject): boolean {
  const target = spec?.scaleTargetRef;
  return (
    target?.name === metadata.name &&
    target?.kind === kind &&
    groupOf(target.apiVersion ?? '') === groupOf(apiVersion)
  );
}

const byTargetName = memoized((all: readonly Autoscaler[]) =>
  groupBy(all, ({ spec }) => spec?.scaleTargetRef?.name),
);

/** The autoscalers, or KEDA's ScaledObjects, whose target has a workload's name. */
export function naming(all: readonly Autoscaler[], { metadata }: KubeObject): readonly Autoscaler[] {
  return all.length === 0 ? all : (byTargetName(all).get(metadata.name ?? '') ?? []);
}

/** How many pods must run at once, and the autoscaler that says so. A Job's pods can take turns. Needs `autoscalerFloors`. */
export function replicasOf({ write, object, facts }: Context): { count: number; autoscaler?: string } {
  const written = Number(childOf(object.spec, 'replicas') ?? 1);
  // An autoscaler leaves alone a workload that has been scaled to zero.
  if (written === 0) return { count: 0 };
  const all = facts.listSoFar(autoscalerFloors, write.namespace).objects;
  const autoscaler = naming(all, object).find((candidate) => scales(candidate, object));
  const { minReplicas = 1, maxReplicas = Infinity } = autoscaler?.spec ?? {};
  const count = Math.min(Math.max(written, minReplicas), maxReplicas);
  return { count, autoscaler: autoscaler && count === minReplicas ? autoscaler.metadata.name : undefined };
}

/** The step that lowers what `replicasOf` gives. */
export function settingReplicas(count: number, autoscaler: string | undefined): Step {
  return autoscaler
    ? {
        edit: { kind: autoscalerFloors.kind, name: autoscaler },
        steps: setField(['spec', 'minReplicas'], count),
      }
    : setField(['spec', 'replicas'], count);
}

const outsiders = memoized((batch: ObjectSet) =>
  memoized((all: readonly KubeObject[]) => all.filter((object) => !batch.whole(object))),
);

/** Those of a list that the batch does not hold. The same array comes back, so it is indexed once. */
export function outsideOf<T extends KubeObject>(batch: ObjectSet, all: readonly T[]): readonly T[] {
  return batch.objects.length === 0 || all.length === 0 ? all : (outsiders(batch)(all) as T[]);
}

/** Reads a namespace. Where the cluster is unknown it makes do with the batch, and keeps the reason. */
export class Neighbours {
  unknown?: Unknown;
  /** Set where an autoscaler had to be counted at its ceiling. */
  unknownFloor?: Unknown;

  constructor(private readonly context: Context) {}

  list<T extends KubeObject>(fact: Fact<T>): readonly T[] {
    const { objects, unknown } = this.context.facts.listSoFar(fact, this.context.write.namespace);
    this.unknown ??= unknown;
    return objects;
  }
}
