// The one reading of RBAC for "what may this workload do?". It is evidence of what may happen, never of a fault.
import type { Facts } from '../engine/facts.ts';
import type { Resource } from '../engine/rule.ts';
import { rulesAllowing } from '../facts/authorizer.ts';
import type { Need } from '../facts/fact.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import {
  type Binding,
  clusterRoleBindings,
  clusterRoles,
  type Role,
  roleBindings,
  roles,
} from '../facts/rbac.ts';
import { groupBy, memoized } from '../kube/indexing.ts';
import type { KubeObject } from '../kube/object.ts';
import { podTemplateOf, serviceAccountOf } from '../kube/workload.ts';
import { allOf } from '../model/all-of.ts';

export const CREATE = ['create'];
export const CHANGE = ['update', 'patch'];
export const WRITE = [...CREATE, ...CHANGE];

/** Any one of the verbs will do. Without a namespace, in any. */
export interface Right extends Resource {
  verbs: readonly string[];
  namespace?: string;
}

export interface BoundRole {
  binding: Binding;
  /** Undefined if the batch does not hold it. */
  role?: Role;
}

/** Of the roles that every cluster has, those that write. */
const WRITING_ROLES = ['cluster-admin', 'admin', 'edit'];

/** The rules of a role that give a right, for some names at least. */
export function rulesGiving(role: Role, { verbs, group, resource }: Right): NonNullable<Role['rules']> {
  return verbs.flatMap((verb) => rulesAllowing(role, { verb, group, resource }));
}

function accountsBoundBy(
  bindings: readonly Binding[],
): { name: string; namespace?: string; binding: Binding }[] {
  return bindings.flatMap((binding) =>
    (binding.subjects ?? [])
      .filter((subject) => subject.kind === 'ServiceAccount')
      .map(({ name, namespace = binding.metadata.namespace }) => ({ name, namespace, binding })),
  );
}

const bySubject = memoized((batch: ObjectSet) => {
  const accounts = accountsBoundBy([...batch.ofKind(roleBindings), ...batch.ofKind(clusterRoleBindings)]);
  return groupBy(accounts, ({ name, namespace }) => `${namespace}/${name}`);
});

const byAccountNamespace = memoized((bindings: readonly Binding[]) =>
  groupBy(accountsBoundBy(bindings), ({ namespace }) => namespace),
);

/** Those of the bindings that name any account of a namespace. */
export function bindingsOfAccountsIn(bindings: readonly Binding[], namespace: string): Binding[] {
  return (byAccountNamespace(bindings).get(namespace) ?? []).map(({ binding }) => binding);
}

/** The roles that the batch binds to the account of a workload. */
export function rolesOf(workload: KubeObject, batch: ObjectSet): BoundRole[] {
  const pod = podTemplateOf(workload)?.spec;
  const subjects = pod && bySubject(batch).get(`${workload.metadata.namespace}/${serviceAccountOf(pod)}`);
  return (subjects ?? []).map(({ binding }) => {
    const { kind = '', name = '' } = binding.roleRef ?? {};
    const namespace = kind === 'Role' ? binding.metadata.namespace : undefined;
    return { binding, role: batch.find({ group: roleBindings.group, kind }, name, namespace) };
  });
}

/** A role that gathers its rules from others may give any right. */
function mayGive(role: Role, right: Right, name?: string): boolean {
  const coversName = ({ resourceNames = [] }: { resourceNames?: string[] }): boolean =>
    name === undefined || resourceNames.length === 0 || resourceNames.includes(name);
  return role.aggregationRule !== undefined || rulesGiving(role, right).some(coversName);
}

/** Whether the batch gives a workload a right. */
export function batchAllows(batch: ObjectSet, workload: KubeObject, right: Right, name?: string): boolean {
  return rolesOf(workload, batch).some(({ binding: { metadata, roleRef }, role }) => {
    if (right.namespace && metadata.namespace && metadata.namespace !== right.namespace) return false;
    return role ? mayGive(role, right, name) : WRITING_ROLES.includes(roleRef?.name ?? '');
  });
}

const holdersIn = memoized((batch: ObjectSet) => ({
  bound: batch.objects.filter((object) => rolesOf(object, batch).length > 0),
  byRight: new Map<string, KubeObject[]>(),
}));

/** The workloads to which the batch gives a right. */
export function workloadsAllowed(batch: ObjectSet, right: Right): readonly KubeObject[] {
  const { bound, byRight } = holdersIn(batch);
  const key = `${right.verbs.join()} ${right.resource}.${right.group} ${right.namespace}`;
  // A release may span hundreds of namespaces, and few of its workloads have the right in any.
  const candidates = (): readonly KubeObject[] =>
    right.namespace ? workloadsAllowed(batch, { ...right, namespace: undefined }) : bound;
  const allowed = byRight.get(key) ?? candidates().filter((object) => batchAllows(batch, object, right));
  byRight.set(key, allowed);
  return allowed;
}

/** Whether the cluster, with the batch applied, gives a workload a right. It takes its template, and needs `ACCESS_NEEDS`. */
export function clusterAllows(
  facts: Facts,
  workload: KubeObject,
  { verbs, ...right }: Right,
  name?: string,
): boolean {
  const account = serviceAccountOf(podTemplateOf(workload)?.spec);
  const user = `system:serviceaccount:${workload.metadata.namespace}:${account}`;
  const { group, resource, namespace } = right;
  const ask = (verb: string) => (): boolean =>
    facts.can({ user, groups: [], verb, group, resource, namespace, name });
  return allOf(facts, verbs.map(ask)).includes(true);
}

export const CREATOR_NEEDS: readonly Need[] = [roles, clusterRoles, roleBindings, clusterRoleBindings];

/** Each takes a look-up. */
const MOST_ROLES_READ = 10;

/** Whether the cluster holds a Role of a namespace, or a ClusterRole of its accounts, that may create such objects. */
export function isCreatableIn(namespace: string, { group, resource }: Resource, facts: Facts): boolean {
  const bound = [roleBindings, clusterRoleBindings]
    .flatMap((fact) => bindingsOfAccountsIn(facts.listSoFar(fact, namespace).objects, namespace))
    .filter(({ roleRef }) => roleRef?.kind === clusterRoles.kind)
    .slice(0, MOST_ROLES_READ)
    .flatMap(({ roleRef }) => facts.ifKnown(() => facts.get(clusterRoles, roleRef?.name ?? '')) ?? []);
  return [...facts.listSoFar(roles, namespace).objects, ...bound].some((role) =>
    mayGive(role, { verbs: CREATE, group, resource }),
  );
}
