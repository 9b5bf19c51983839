import type { KubeObject } from '../kube/object.ts';
import { type LabelSelector, selects } from '../kube/selector.ts';
import { defineFact, type Fact, identity, type Need } from './fact.ts';
import { type Access, type FactSource, Unknown } from './source.ts';

interface Role extends KubeObject {
  rules?: { apiGroups?: string[]; resources?: string[]; resourceNames?: string[]; verbs?: string[] }[];
  aggregationRule?: { clusterRoleSelectors?: LabelSelector[] };
}

interface Binding extends KubeObject {
  roleRef?: { kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[];
}

function rbacFact<T extends KubeObject>(kind: string, project: (object: T) => T): Fact<T> {
  const resource = `${kind.toLowerCase()}s`;
  return defineFact({
    id: resource,
    group: 'rbac.authorization.k8s.io',
    versions: ['v1'],
    kind,
    resource,
    namespaced: !kind.startsWith('Cluster'),
    source: 'lookup',
    project,
  });
}

const projectRole = (role: Role): Role => ({
  ...identity(role, { labels: role.metadata.labels }),
  rules: role.rules,
  aggregationRule: role.aggregationRule,
});

const projectBinding = (binding: Binding): Binding => ({
  ...identity(binding),
  roleRef: binding.roleRef,
  subjects: binding.subjects,
});

export const roles = rbacFact('Role', projectRole);
export const clusterRoles = rbacFact('ClusterRole', projectRole);
const roleBindings = rbacFact('RoleBinding', projectBinding);
const clusterRoleBindings = rbacFact('ClusterRoleBinding', projectBinding);

const accessReviews: Need = {
  id: 'access',
  grants: [{ group: 'authorization.k8s.io', resource: 'subjectaccessreviews', verbs: ['create'] }],
};

/** What a rule declares in order to call `facts.can`. */
export const ACCESS_NEEDS: readonly Need[] = [
  accessReviews,
  roles,
  clusterRoles,
  roleBindings,
  clusterRoleBindings,
];

/** The RBAC authorizer's answer, for where there is no API server to ask. */
export function rbacAllows(
  access: Access,
  sources: { bindings: FactSource; roles: FactSource },
): boolean | Unknown {
  const clusterWide = sources.bindings.list(clusterRoleBindings);
  const local = access.namespace === undefined ? [] : sources.bindings.list(roleBindings, access.namespace);
  if (clusterWide instanceof Unknown) return clusterWide;
  if (local instanceof Unknown) return local;

  let answer: false | Unknown = false;
  for (const binding of [...bindingsOf(access, clusterWide), ...bindingsOf(access, local)]) {
    if (!binding.roleRef) continue;
    const { kind, name } = binding.roleRef;
    const role =
      kind === 'Role'
        ? sources.roles.get(roles, name, binding.metadata.namespace)
        : sources.roles.get(clusterRoles, name);
    const granted = role instanceof Unknown ? role : grantsWithAggregation(role, access, sources.roles);
    if (granted === true) return true;
    answer ||= granted;
  }
  return answer;
}

const subjectIndexes = new WeakMap<readonly Binding[], Map<string, Binding[]>>();

/** A workload asks once for each PodSecurityPolicy, so each question must not read every binding. */
function bindingsOf({ user, groups }: Access, all: readonly Binding[]): Binding[] {
  const index = subjectIndexes.get(all) ?? bySubject(all);
  subjectIndexes.set(all, index);
  return [`User ${user}`, ...groups.map((group) => `Group ${group}`)].flatMap((key) => index.get(key) ?? []);
}

function bySubject(all: readonly Binding[]): Map<string, Binding[]> {
  const index = new Map<string, Binding[]>();
  for (const binding of all) {
    for (const { kind, name, namespace } of binding.subjects ?? []) {
      const account = `User system:serviceaccount:${namespace || binding.metadata.namespace}:${name}`;
      const key = kind === 'Group' || kind === 'User' ? `${kind} ${name}` : account;
      if (!index.get(key)?.push(binding)) index.set(key, [binding]);
    }
  }
  return index;
}

function grantsWithAggregation(
  role: Role | undefined,
  access: Access,
  source: FactSource,
): boolean | Unknown {
  if (!role) return false;
  if (roleGrants(role, access)) return true;
  if (!role.aggregationRule) return false;
  const candidates = source.list(clusterRoles);
  if (candidates instanceof Unknown) return candidates;

  // A Set visits what is added while it is walked, which follows aggregation to any depth.
  const reached = new Set([role]);
  for (const { aggregationRule } of reached) {
    for (const selector of aggregationRule?.clusterRoleSelectors ?? []) {
      for (const other of candidates) if (selects(selector, other.metadata.labels)) reached.add(other);
    }
  }
  return [...reached].some((other) => roleGrants(other, access));
}

export function roleGrants(role: Role, { verb, group, resource, name }: Access): boolean {
  const allows = (values: string[] = [], value: string): boolean =>
    values.includes('*') || values.includes(value);
  return (role.rules ?? []).some(
    (rule) =>
      allows(rule.verbs, verb) &&
      allows(rule.apiGroups, group) &&
      allows(rule.resources, resource) &&
      (!rule.resourceNames?.length || rule.resourceNames.includes(name ?? '')),
  );
}
