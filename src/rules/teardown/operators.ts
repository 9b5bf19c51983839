// Which custom resources the operator in a namespace looks after.
import { type Crd, crds } from '../../facts/crds.ts';
import {
  CUSTOM_RESOURCES,
  type CustomType,
  objectsOfType,
  typeDefinedBy,
} from '../../facts/custom-resources.ts';
import type { Need } from '../../facts/fact.ts';
import { type OperatorBinding, operatorBindings } from '../../facts/operator-bindings.ts';
import { clusterRoles } from '../../facts/rbac.ts';
import { Unknown } from '../../facts/source.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { inMeshOrder } from './children.ts';
import type { TypedObject } from './commands.ts';
import { admissionWebhooks, conversionWebhooks, WEBHOOK_FACTS } from './dependents.ts';
import { finalizersOf, isInBatch, type Surroundings } from './guard.ts';
import { MESH_GROUP, MESH_OPERATOR_NAMESPACE, MESH_TYPES } from './mesh-graph.ts';

export const OPERATOR_NEEDS: readonly Need[] = [
  crds,
  CUSTOM_RESOURCES,
  operatorBindings,
  clusterRoles,
  ...WEBHOOK_FACTS,
];

/** `resource` may be `*`. */
interface Claim {
  group: string;
  resource: string;
}

const crdsByGroup = memoized((all: readonly Crd[]) => groupBy(all, (crd) => crd.spec?.group));

const rolesByNamespace = memoized((bindings: readonly OperatorBinding[]) => {
  const grants = bindings.flatMap(({ roleRef, subjects }) =>
    (subjects ?? [])
      .filter(({ kind }) => kind === 'ServiceAccount')
      .map(({ namespace }) => ({ namespace, role: roleRef?.name ?? '' })),
  );
  return groupBy(grants, ({ namespace }) => namespace);
});

/** Only a resource's controller is granted writes to its `finalizers` or `status` by name. */
function claimsByRole({ facts }: Surroundings, namespace: string): Claim[] {
  const grants = rolesByNamespace(facts.list(operatorBindings)).get(namespace) ?? [];
  for (const { role } of grants) facts.attempt(() => facts.get(clusterRoles, role));
  return grants
    .flatMap(({ role }) => facts.get(clusterRoles, role)?.rules ?? [])
    .filter(({ verbs = [] }) => verbs.some((verb) => ['update', 'patch', '*'].includes(verb)))
    .flatMap(({ apiGroups = [], resources = [] }) =>
      resources
        .flatMap((resource) => /^(.+)\/(?:finalizers|status)$/.exec(resource)?.[1] ?? [])
        .flatMap((resource) => apiGroups.map((group) => ({ group, resource }))),
    );
}

/** A policy engine's webhook also lists other people's groups, but is not named after them. */
function claimsByWebhook(surroundings: Surroundings, namespace: string): Claim[] {
  return admissionWebhooks(surroundings, { namespace }).flatMap(({ webhook }) =>
    (webhook.rules ?? []).flatMap(({ apiGroups = [], resources = [] }) =>
      apiGroups
        .filter((group) => webhook.name.split('.').includes(group.split('.')[0] ?? ''))
        .flatMap((group) => resources.map((resource) => ({ group, resource }))),
    ),
  );
}

function claimsByConversion(surroundings: Surroundings, namespace: string): Claim[] {
  return conversionWebhooks(surroundings, { namespace }).map(({ object }) => typeDefinedBy(object));
}

function typesClaimed({ facts }: Surroundings, { group, resource }: Claim): readonly CustomType[] {
  const types =
    group === MESH_GROUP ? MESH_TYPES : (crdsByGroup(facts.list(crds)).get(group) ?? []).map(typeDefinedBy);
  return types.filter((type) => resource === '*' || resource === type.resource);
}

export interface Charges {
  /** In an order in which they can be deleted. */
  objects: TypedObject[];
  /** Set if there may be more. */
  unknown?: Unknown;
}

/** The objects with finalizers that a namespace's operator would have to clear, everywhere or `within` one. */
export function chargesOf(
  surroundings: Surroundings,
  namespace: string,
  { groups = [], within }: { groups?: readonly string[]; within?: string },
): Charges {
  const { facts } = surroundings;
  let unknown: Unknown | undefined;
  const asFarAsKnown = <T>(read: () => readonly T[]): readonly T[] => {
    const answer = facts.attempt(read);
    if (!(answer instanceof Unknown)) return answer;
    unknown ??= answer;
    return [];
  };

  const named = namespace === MESH_OPERATOR_NAMESPACE ? [MESH_GROUP, ...groups] : groups;
  const claims = [
    ...named.map((group) => ({ group, resource: '*' })),
    ...[claimsByRole, claimsByWebhook, claimsByConversion].flatMap((claimsBy) =>
      asFarAsKnown(() => claimsBy(surroundings, namespace)),
    ),
  ];
  const types = claims.flatMap((claim) => asFarAsKnown(() => typesClaimed(surroundings, claim)));
  const distinct = new Map(types.map((type) => [`${type.resource}.${type.group}`, type]));
  const objects = [...distinct.values()]
    .filter((type) => within === undefined || type.namespaced)
    .flatMap((type) =>
      asFarAsKnown(() => facts.list(objectsOfType(type), within))
        .filter((object) => finalizersOf(object).length > 0 && !isInBatch(surroundings, object))
        .map((object) => ({ type, object })),
    );
  return { objects: inMeshOrder(objects), unknown };
}
