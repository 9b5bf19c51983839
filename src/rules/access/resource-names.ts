// The resources that a role's rules name, and those that they were meant to name.
import type { Fault } from '../../engine/finding.ts';
import { setField } from '../../engine/fix.ts';
import type { Context, Resource } from '../../engine/rule.ts';
import { rulesAllowing } from '../../facts/authorizer.ts';
import { type Crd, crds } from '../../facts/crds.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import { type Binding, clusterRoleBindings, clusterRoles, type Role, roles } from '../../facts/rbac.ts';
import { inSource } from '../../graph/references/sources.ts';
import { rulesGiving } from '../../graph/rights.ts';
import { correctionOf } from '../../graph/typos.ts';
import { formatPath } from '../../kube/field-path.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { resourceOf } from '../../kube/object.ts';
import { isClusterScoped } from '../../kube/scope.ts';
import {
  isBuiltInGroup,
  isServedAt,
  KUBERNETES_APIS,
  type KubernetesApi,
} from '../../model/apis/kubernetes-apis.ts';
import { someOf } from '../../util/phrases.ts';

/** Resources that have no kind of their own in the API table, or exist only in RBAC. */
const OTHER_RESOURCES = new Map([
  ['', ['users', 'groups', 'bindings', 'componentstatuses', 'podtemplates']],
  ['authentication.k8s.io', ['userextras', 'uids']],
  ['certificates.k8s.io', ['signers']],
]);

/** People write the names of kubectl's commands. */
const MISTAKEN_SUBRESOURCES = new Map([
  ['pods/logs', 'pods/log'],
  ['pods/port-forward', 'pods/portforward'],
  ['pods/evict', 'pods/eviction'],
]);

/** Every resource that a group has or once had. */
const builtInResources = memoized((apis: readonly KubernetesApi[]) => {
  const byGroup = groupBy(apis, ({ group }) => group);
  return new Map(
    Array.from(byGroup, ([group, all]) => [
      group,
      [...new Set(all.map(({ resource }) => resource)), ...(OTHER_RESOURCES.get(group) ?? [])],
    ]),
  );
});

const customResourcesOf = memoized((all: readonly Crd[]) => {
  const byGroup = groupBy(all, ({ spec }) => spec?.group);
  return new Map(
    Array.from(byGroup, ([group, ofGroup]) => [
      group,
      ofGroup.flatMap(({ spec }) => spec?.names.plural ?? []),
    ]),
  );
});

/** What a rule has to name instead. Undefined if it names something, or nothing that is close. */
function meantBy(
  groups: readonly string[],
  written: string,
  { facts, versions }: Context,
): Resource | undefined {
  const resourcesIn = (group: string): readonly string[] | undefined =>
    builtInResources(KUBERNETES_APIS).get(group) ??
    customResourcesOf(facts.listSoFar(crds).objects).get(group);
  const release = versions.cluster ?? versions.target;
  const served = KUBERNETES_APIS.filter((api) => api.resource === written && isServedAt(api, release));
  const hasMoved = (group: string): boolean =>
    group === 'extensions' && served.length > 0 && served.every((api) => api.group !== group);
  if (groups.some((group) => resourcesIn(group)?.includes(written) && !hasMoved(group))) return undefined;
  // A group that is not known may have any resource, unless it is plainly a mistake for the core group.
  if (groups.some((group) => !resourcesIn(group) && !/^(v1|core|[a-z.\d]+\/v\d\w*)$/.test(group)))
    return undefined;

  for (const group of groups) {
    const all = resourcesIn(group) ?? [];
    const resource =
      all.includes(resourceOf(written)) && !all.includes(written)
        ? resourceOf(written)
        : correctionOf(written, all);
    if (resource) return { group, resource };
  }
  const home = served.find(({ group }) => group === '') ?? served[0];
  // Custom groups have their own `services` and `deployments`.
  return home && groups.every((group) => !group.includes('.') || isBuiltInGroup(group.split('/')[0] ?? ''))
    ? home
    : undefined;
}

export function* resourceFaults(context: Context): Iterable<Fault> {
  const role: Role = context.object;
  for (const [index, { apiGroups = [], resources = [], verbs = [] }] of (role.rules ?? []).entries()) {
    if (apiGroups.length === 0 || apiGroups.includes('*')) continue;
    for (const [at, written] of resources.entries()) {
      const right = apiGroups.includes('') ? MISTAKEN_SUBRESOURCES.get(written) : undefined;
      const [name = '', subresource] = right ? [written] : written.split('/');
      if (name.includes('*')) continue;
      const meant = right ? { group: '', resource: right } : meantBy(apiGroups, name, context);
      if (!meant) continue;
      const resource = [meant.resource, subresource].filter(Boolean).join('/');
      const { group } = meant;
      // Charts list a resource under its old group too.
      if (verbs.some((verb) => rulesAllowing(role, { verb, group, resource }).length > 0)) continue;
      const path = ['rules', index, 'resources', at];
      const isInGroup = apiGroups.includes(group);
      const own = {
        apiGroups: [group],
        resources: [resource],
        verbs,
        resourceNames: role.rules?.[index]?.resourceNames,
      };
      const rule = JSON.parse(JSON.stringify(own)) as object;
      yield {
        path: formatPath(path),
        message: isInGroup
          ? `there is no resource "${name}", only "${meant.resource}", so the rule grants nothing on it`
          : `${name} are in the API group "${group}", which the rule does not name, so it grants nothing on them`,
        fix: inSource(context, [
          isInGroup
            ? setField(path, resource)
            : { in: ['rules'], append: [rule], length: role.rules?.length ?? 0 },
        ]),
        // The application may never use that right.
        certainty: 'likely',
        identity: written,
      };
    }
  }
}

/** Rights to these that a Role can give: over its own namespace, or to use, bind or escalate one there. */
const GRANTED_IN_A_NAMESPACE = ['namespaces', 'podsecuritypolicies', 'clusterroles'];

const boundClusterRolesIn = memoized((batch: ObjectSet) =>
  batch
    .ofKind(clusterRoleBindings)
    .flatMap(({ roleRef }: Binding) => batch.find(clusterRoles, roleRef?.name ?? '') ?? []),
);

/** Only a whole change shows that no ClusterRole gives the right as well, as charts' often do. */
export function* scopeFaults({ object, write, batch }: Context): Iterable<Fault> {
  const role: Role = object;
  if (write.kind !== roles.kind) return;
  for (const [index, { apiGroups = [], resources = [], verbs = [] }] of (role.rules ?? []).entries()) {
    const lost = resources.filter((resource) =>
      KUBERNETES_APIS.some(
        ({ group, kind, resource: its }) =>
          its === resource.split('/')[0] &&
          apiGroups.includes(group) &&
          isClusterScoped(group, kind) &&
          !GRANTED_IN_A_NAMESPACE.includes(its) &&
          boundClusterRolesIn(batch).every(
            (other) => rulesGiving(other, { verbs, group, resource }).length === 0,
          ),
      ),
    );
    if (lost.length === 0) continue;
    yield {
      path: formatPath(['rules', index, 'resources']),
      message: `${someOf(lost)} belong to no namespace, so a Role grants nothing on them`,
      fix: `grant ${someOf(lost, 10)} by a ClusterRole and a ClusterRoleBinding, if the application needs them`,
      certainty: 'likely',
      identity: lost.join(),
    };
  }
}
