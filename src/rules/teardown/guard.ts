// What the four teardown guards share.
import { CONFIRM_DELETE, isDeleteConfirmed } from '../../delivery/marks.ts';
import type { Context, Target } from '../../engine/rule.ts';
import { Unknown } from '../../facts/source.ts';
import type { KubeObject, ResourceType } from '../../kube/object.ts';
import { leavesWithApplication } from '../../delivery/together.ts';
import { type Command, command } from '../../engine/command.ts';
import type { Step } from '../../engine/fix.ts';
import { isToerails } from '../../model/is-toerails.ts';
import { isRemovedByOlm } from './olm-cleanup.ts';

/** The part of a rule's context that says what the cluster holds, and what is leaving it. */
export type ClusterView = Pick<Context, 'facts' | 'batch' | 'write' | 'argocdUsers'>;

export function deleteOf({ group, kind, resource }: ResourceType): Target {
  return { group, kind, resource, operations: ['DELETE'] };
}

export const NAMESPACE_DELETE = deleteOf({ group: '', kind: 'Namespace', resource: 'namespaces' });
export const SERVICE_DELETE = deleteOf({ group: '', kind: 'Service', resource: 'services' });

/** Whether the delete goes unguarded: someone confirmed it, or it is Toerail's own removal. */
export function isUnguarded(object: KubeObject): boolean {
  return isDeleteConfirmed(object) || isToerails(object);
}

/** For what may be left out where it cannot be read. */
export function orNone<T>({ facts }: ClusterView, read: () => T[]): T[] {
  const answer = facts.attempt(read);
  return answer instanceof Unknown ? [] : answer;
}

export function isInBatch({ batch }: ClusterView, object: KubeObject): boolean {
  return batch.whole(object) !== undefined;
}

/** Whether the delete under review takes an object too, by name or with its namespace. */
export function goesWithBatch(view: ClusterView, object: KubeObject): boolean {
  const { namespace } = object.metadata;
  const losesNamespace = namespace && view.batch.find(NAMESPACE_DELETE, namespace);
  return Boolean(losesNamespace) || isInBatch(view, object);
}

/** Whether an object outlives the delete under review. */
export function stays(view: ClusterView, object: KubeObject): boolean {
  // Argo CD leaves CRDs in place.
  const goesWithApplication =
    object.kind !== 'CustomResourceDefinition' && leavesWithApplication(view, object);
  return (
    !object.metadata.deletionTimestamp &&
    !isInBatch(view, object) &&
    !goesWithApplication &&
    !isRemovedByOlm(view, object)
  );
}

/** The finalizers that wait for a controller. The garbage collector clears its own two. */
export function finalizersOf({ metadata }: KubeObject): string[] {
  return (metadata.finalizers ?? []).filter((name) => name !== 'foregroundDeletion' && name !== 'orphan');
}

/** A fix of several lines: advice that stands alone, the commands, and the way round the guard. */
export function guardedFix(advice: string, commands: readonly Step[], target: Command): Step[] {
  return [
    `${advice}, or annotate it ${CONFIRM_DELETE}=true to delete it regardless`,
    ...commands,
    command`# Regardless: kubectl annotate ${target} ${CONFIRM_DELETE}=true`,
  ];
}

export function exampleNamespace(name: string): string {
  return `apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${name}\n`;
}
