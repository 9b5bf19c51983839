// What keeps an update from reaching the API server as it is written.
import { argoHooksOf, helmHooksOf, hookList, isHook } from '../../delivery/hooks.ts';
import type { Context } from '../../engine/rule.ts';
import type { Frozen } from '../../facts/frozen-fields.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import { Unknown } from '../../facts/source.ts';
import { hasUnseenRights } from '../../graph/evidence.ts';
import { batchAllows, clusterAllows } from '../../graph/rights.ts';
import { valuesAt } from '../../kube/field-path.ts';
import { memoized } from '../../kube/indexing.ts';
import type { KubeObject, ResourceType } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { mutatorOf } from '../../model/created-pod/mutators.ts';
import { fluxMark, SYNC_OPTIONS } from './update.ts';

/** Flux heeds these on the stored object too. */
const NEVER_UPDATED_BY_FLUX = { force: /^enabled$/i, ssa: /^Ignore$/i, reconcile: /^disabled$/i };
const ONLY_CREATED_BY_FLUX = { ssa: /^IfNotPresent$/i };
/** Whether the object is applied over the one that the cluster holds. */
export function isAppliedInPlace({ write, object }: Context): boolean {
  if (write.release) return write.release.write !== 'none';
  if (isHook(object)) return false;
  return !hasFluxMark(object, NEVER_UPDATED_BY_FLUX) && !hasFluxMark(object, ONLY_CREATED_BY_FLUX);
}

/** Whether the stored object goes before the manifest reaches it, or is marked to be left alone. */
export function isNeverUpdated(context: Context, stored: Frozen): boolean {
  if (stored.isBeingDeleted || hasSyncOption(context, stored, 'Force=true')) return true;
  return !context.write.release && hasFluxMark(stored.fields, NEVER_UPDATED_BY_FLUX);
}

function hasFluxMark(holder: object, marks: Record<string, RegExp>): boolean {
  return Object.entries(marks).some(([name, value]) =>
    fluxMark(name).some((path) => value.test(String(valuesAt(holder, path)[0]))),
  );
}

/** Argo CD heeds one on the manifest, or on the stored object. Helm heeds none. */
export function hasSyncOption({ write, object }: Context, stored: Frozen, option: string): boolean {
  const lists = [object, stored.fields].flatMap((holder) => valuesAt(holder, SYNC_OPTIONS));
  return !write.release && lists.flatMap(hookList).includes(option);
}

const activeHooksOf = memoized(({ objects }: ObjectSet) =>
  objects.filter((object) => isHook(object) && podTemplateOf(object)),
);

/** By the roles that come with it, or else by those that the cluster gives its account. */
function mayDelete(
  hook: KubeObject,
  { group, resource }: ResourceType,
  { batch, facts, write }: Context,
): boolean {
  const right = { verbs: ['delete', 'deletecollection'], group, resource, namespace: write.namespace };
  if (batchAllows(batch, hook, right, write.name)) return true;
  const byCluster = facts.attempt(() => clusterAllows(facts, hook, right, write.name));
  // Every namespace has `default`, and it seldom has any right.
  return byCluster instanceof Unknown ? hasUnseenRights(hook, batch) : byCluster;
}

/** Completes "unless ...", if something that runs first may delete the object or undo the change. */
export function doubtAbout(context: Context, type: ResourceType): string | undefined {
  const { write, batch, argocd } = context;
  // Argo CD runs both at every sync.
  const events = argocd ? ['pre-install', 'pre-upgrade'] : [`pre-${write.release?.write ?? 'upgrade'}`];
  const hook = activeHooksOf(batch).find(
    (other) =>
      (helmHooksOf(other).some((event) => events.includes(event)) ||
        (!write.release && argoHooksOf(other).includes('PreSync'))) &&
      mayDelete(other, type, context),
  );
  if (hook)
    return `the hook ${hook.kind} "${hook.metadata.name ?? hook.metadata.generateName}" deletes it first`;
  return doubtAboutMutator(context, type, 'UPDATE');
}

const MUTATIONS = { CREATE: 'set the old value', UPDATE: 'undoes the change' };

/** Completes "unless ...", if a webhook or policy may change the object in such a write. */
export function doubtAboutMutator(
  context: Context,
  type: ResourceType,
  operation: keyof typeof MUTATIONS,
): string | undefined {
  const { name, unknown } = mutatorOf(context, type, operation);
  if (name) return `${name} ${MUTATIONS[operation]}`;
  return unknown && `a mutating webhook ${MUTATIONS[operation]} (${unknown.reason})`;
}
