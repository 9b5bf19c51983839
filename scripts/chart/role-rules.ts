import type { Grant } from '../../src/facts/fact.ts';
import { sortedGroups, sortedSet } from './sorted.ts';

export interface RoleRule {
  apiGroups: [string];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/** Whether `wide` already allows one verb of `narrow`. */
function includes(wide: Grant, narrow: Grant, verb: string): boolean {
  const isWider = (narrow.resourceNames || narrow.ownNamespace) && !wide.resourceNames && !wide.ownNamespace;
  const sameResource = wide.group === narrow.group && wide.resource === narrow.resource;
  return Boolean(isWider) && sameResource && wide.verbs.includes(verb);
}

function merged(grants: readonly Grant[]): RoleRule[] {
  const byResource = sortedGroups(grants, ({ group, resource, resourceNames = [] }) =>
    [group, resource, ...sortedSet(resourceNames)].join(' '),
  ).map((alike) => ({ ...alike[0], verbs: sortedSet(alike.flatMap(({ verbs }) => verbs)) }));

  return sortedGroups(byResource, ({ group, verbs, resourceNames }) =>
    [group, verbs, resourceNames].join(' '),
  ).map((alike) => {
    const [{ group, verbs, resourceNames }] = alike;
    return {
      apiGroups: [group],
      resources: alike.map(({ resource }) => resource),
      resourceNames: resourceNames && sortedSet(resourceNames),
      verbs,
    };
  });
}

/** The rules of a ClusterRole, and of a Role in Toerail's namespace, that give these grants and no more. */
export function roleRules(grants: readonly Grant[]): Record<'cluster' | 'namespace', RoleRule[]> {
  const needed = grants
    .map((grant) => ({
      ...grant,
      verbs: grant.verbs.filter((verb) => !grants.some((other) => includes(other, grant, verb))),
    }))
    .filter(({ verbs }) => verbs.length > 0);
  return {
    cluster: merged(needed.filter(({ ownNamespace }) => !ownNamespace)),
    namespace: merged(needed.filter(({ ownNamespace }) => ownNamespace)),
  };
}
