// Which objects the pod rules judge, and how sure they can be that a pod is still to be created.
import type { Target } from '../../engine/rule.ts';
import { hasPassedApiServer, type Write } from '../../delivery/write.ts';
import { childOf } from '../../kube/edits.ts';
import { type Condition, controllerOf, type KubeObject } from '../../kube/object.ts';
import type { KubeVersion } from '../../kube/version.ts';
import { POD, type PodTemplate, podTemplateOf, WORKLOADS } from '../../kube/workload.ts';
import { type EffectivePod, effectivePod } from './effective-pod.ts';

const FIRST_RELEASE_WITH_MANAGED_BY = 32;

/** The API server refuses a bare Pod at once and says why, so no webhook need see one. */
export const POD_MAKERS: readonly Target[] = [...WORKLOADS, { ...POD, webhook: 'none' }];

/** The pod that a write will ask the cluster for, if it ever will. */
export function podToCome(write: Write, cluster?: KubeVersion): EffectivePod | undefined {
  return templateToCome(write, cluster) && effectivePod(write.object);
}

/** The pod to come as written, which costs far less and is enough for a rule to see that it has nothing to do. */
export function templateToCome(write: Write, cluster = Infinity): PodTemplate | undefined {
  const { object, kind } = write;
  // A Node's Pod only mirrors one that the kubelet runs from a file.
  if (kind === 'Pod' && controllerOf(object)?.kind === 'Node') return undefined;
  const keepsManagedBy = hasPassedApiServer(write) || cluster >= FIRST_RELEASE_WITH_MANAGED_BY;
  return hasFinished(object) || (keepsManagedBy && runsElsewhere(object)) ? undefined : podTemplateOf(object);
}

/** The Job controller leaves a Job that names another, such as MultiKueue, which runs it in another cluster. */
export function runsElsewhere({ kind, spec }: KubeObject): boolean {
  const job = kind === 'CronJob' ? ['jobTemplate', 'spec'].reduce(childOf, spec) : spec;
  const manager = kind.endsWith('Job') && childOf(job, 'managedBy');
  return Boolean(manager) && manager !== 'kubernetes.io/job-controller';
}

/** Scaled to zero or suspended, so it makes no pod for now. */
export function isIdle({ spec }: KubeObject): boolean {
  return childOf(spec, 'replicas') === 0 || childOf(spec, 'suspend') === true;
}

export function hasFinished({ kind, status }: KubeObject): boolean {
  if (kind !== 'Pod' && kind !== 'Job') return false;
  const { phase, conditions } = (status ?? {}) as { phase?: string; conditions?: Condition[] };
  if (phase === 'Succeeded' || phase === 'Failed') return true;
  return (
    conditions?.some(({ type, status }) => ['Complete', 'Failed'].includes(type) && status === 'True') ??
    false
  );
}

/** `so no pod will be created`, as befits the write. */
export function consequenceFor(write: Write): string {
  if (write.kind !== 'Pod') return 'so no pod will be created';
  return hasPassedApiServer(write) ? 'so this Pod could not be created again' : 'so this Pod will be refused';
}

/** Before 1.34 the API server checks little of a StatefulSet's template, and its pods are refused instead. */
export function validatesStatefulSets(cluster: KubeVersion = 0): boolean {
  return cluster >= 34;
}
