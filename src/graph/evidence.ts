// Evidence that something in the batch may create an object of one name. It makes a check undecided, never silent.
// That some operator or custom resource is present is no evidence.
import { isDeployHook, isHelmTest } from '../delivery/hooks.ts';
import type { Context } from '../engine/rule.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import { clusterRoles, type Role, roles } from '../facts/rbac.ts';
import { serviceAccounts } from '../facts/service-accounts.ts';
import { Unknown } from '../facts/source.ts';
import { valuesAt } from '../kube/field-path.ts';
import { groupBy, memoized } from '../kube/indexing.ts';
import { kindAndName, type KubeObject, type ResourceType } from '../kube/object.ts';
import { containerSettingsOf, podTemplateOf, serviceAccountOf } from '../kube/workload.ts';
import { referencesOf } from './references/find.ts';
import { makersIn, makesOnlyWhatIsListed } from './references/suppliers.ts';
import { batchAllows, CREATE, type Right, rolesOf, rulesGiving, workloadsAllowed, WRITE } from './rights.ts';

export interface Name {
  name: string;
  namespace?: string;
  /** Without it the name is a label's value, and only custom resources count. */
  type?: ResourceType;
}

type Surroundings = Pick<Context, 'batch' | 'object'>;

const NOT_IN_A_NAME = /[^\w.-]+/;

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The names that a custom resource spells, apart from those that it is known only to use. */
const namesIn = memoized((resource: KubeObject): ReadonlySet<string> => {
  const used = new Set(referencesOf(resource).flatMap(({ name, row }) => (row.isGuess ? [] : name)));
  return new Set(stringsIn(resource.spec).filter((text) => !used.has(text)));
});

const indexOf = memoized((batch: ObjectSet) => {
  const resources = makersIn(batch);
  const allRoles: Role[] = [...batch.ofKind(roles), ...batch.ofKind(clusterRoles)];
  const byName = <T extends { name?: string }>(entries: T[]): Map<string, T[]> =>
    groupBy(entries, ({ name }) => name);
  return {
    resourcesIn: groupBy(resources, ({ metadata }) => metadata.namespace),
    resourcesNamed: byName(resources.map((resource) => ({ name: resource.metadata.name, resource }))),
    resources: byName(
      resources.flatMap((resource) => Array.from(namesIn(resource), (name) => ({ name, resource }))),
    ),
    settings: byName(
      batch.objects.flatMap((workload) =>
        containerSettingsOf(workload).flatMap((setting) =>
          Array.from(new Set(setting.split(NOT_IN_A_NAME)), (name) => ({ name, workload, setting })),
        ),
      ),
    ),
    roles: byName(
      allRoles.flatMap((role) =>
        valuesAt(role, 'rules[].resourceNames').map((name) => ({ name: String(name), role })),
      ),
    ),
    hooks: groupBy(batch.objects.filter(isDeployHook), ({ metadata }) => metadata.namespace),
  };
});

/** Whether a custom resource, a container or a role spells a name, as one that reads an object through the API does. */
export function isSpelt(batch: ObjectSet, name: string): boolean {
  const { resources, settings, roles: byName } = indexOf(batch);
  return resources.has(name) || settings.has(name) || byName.has(name);
}

/** Whether a custom resource may make this kind of object there. An installer names the namespace that it fills. */
function mayMake(resource: KubeObject, { namespace, type }: Name, { object }: Surroundings): boolean {
  if (resource === object || (type && type.kind !== 'Pod' && makesOnlyWhatIsListed(resource))) return false;
  const home = /^Cluster[A-Z]/.test(resource.kind) ? undefined : resource.metadata.namespace;
  return !home || !namespace || home === namespace || namesIn(resource).has(namespace);
}

/** Whether a workload runs at all without the object. Variables are read as each container starts. */
function runsWithout(workload: KubeObject, { name, type }: Name): boolean {
  const hasInit = Boolean(podTemplateOf(workload)?.spec.initContainers?.length);
  return (
    !isHelmTest(workload) &&
    referencesOf(workload).every(
      (needed) =>
        needed.name !== name ||
        needed.to.kind !== type?.kind ||
        (hasInit && needed.path.includes('containers')),
    )
  );
}

/** Whether it has a role that the batch does not hold, or an account that was set up beforehand. */
export function hasUnseenRights(workload: KubeObject, batch: ObjectSet): boolean {
  const pod = podTemplateOf(workload)?.spec;
  const account = serviceAccountOf(pod);
  const bound = rolesOf(workload, batch);
  if (bound.length === 0)
    return account !== 'default' && !batch.find(serviceAccounts, account, workload.metadata.namespace);
  return bound.some(({ role, binding }) => !role && binding.roleRef?.name !== 'view');
}

function creating({ group, resource }: ResourceType, namespace: string | undefined): Right {
  return { verbs: CREATE, group, resource, namespace };
}

function undecided({ name, type }: Name, supplier: KubeObject, because: string): Unknown {
  const wanted = type ? `${type.kind} "${name}"` : `"${name}"`;
  return new Unknown('may-be-supplied', `${kindAndName(supplier)} may supply ${wanted}, as ${because}`);
}

/** Something that could create the object spells its very name. It is then no typo, whatever resembles it. */
export function supplierThatSpells(wanted: Name, around: Surroundings): Unknown | undefined {
  const { name, namespace, type } = wanted;
  const { batch } = around;
  const index = indexOf(batch);
  const resource = [...(index.resourcesNamed.get(name) ?? []), ...(index.resources.get(name) ?? [])].find(
    (entry) => mayMake(entry.resource, wanted, around),
  )?.resource;
  if (resource) return undecided(wanted, resource, 'it spells that name');
  if (!type) return undefined;

  const right = creating(type, namespace);
  // `DB_HOST=db` says nothing of a Secret called db, unless its workload may create one. `--secret-name=db` does.
  const speaksOfKind = (setting: string): boolean =>
    setting.replace(name, '').replace(/[-_]/g, '').toLowerCase().includes(type.kind.toLowerCase()) &&
    (type.kind === 'Secret' || type.kind === 'ConfigMap');
  const workload = index.settings
    .get(name)
    ?.find(
      ({ workload: other, setting }) =>
        (batchAllows(batch, other, right) || speaksOfKind(setting)) && runsWithout(other, wanted),
    )?.workload;
  if (workload) return undecided(wanted, workload, 'its arguments or variables spell that name');

  const role = index.roles
    .get(name)
    ?.find(
      ({ role: other }) =>
        (other.metadata.namespace ?? namespace) === namespace &&
        rulesGiving(other, { ...right, verbs: WRITE }).some(({ resourceNames }) =>
          resourceNames?.includes(name),
        ),
    )?.role;
  return role && undecided(wanted, role, 'it grants writes to that name');
}

/** Operators name what they make after their resource: `orders` makes `orders-app`, or `admin.orders.credentials`. */
function supplierByPrefix(wanted: Name, around: Surroundings): Unknown | undefined {
  const { resourcesNamed } = indexOf(around.batch);
  const prefixes = Array.from(wanted.name.slice(0, 253).matchAll(/[-.]/g), ({ index }) =>
    wanted.name.slice(0, index),
  );
  const resource = [...prefixes, ...wanted.name.split('.').slice(1, 2)]
    .flatMap((prefix) => resourcesNamed.get(prefix) ?? [])
    .find((entry) => mayMake(entry.resource, wanted, around))?.resource;
  return resource && undecided(wanted, resource, 'the name is made from its own');
}

/** A hook, a Job or an init container is there to prepare something, and seldom says what. */
function supplierThatPrepares(wanted: Name, { batch }: Surroundings): Unknown | undefined {
  const { type, namespace } = wanted;
  if (!type) return undefined;
  const prepares = (workload: KubeObject): boolean =>
    workload.kind === 'Job' ||
    isDeployHook(workload) ||
    (workload.metadata.namespace === namespace &&
      Boolean(podTemplateOf(workload)?.spec.initContainers?.length));
  const hooks = indexOf(batch).hooks.get(namespace ?? '') ?? [];
  const workload =
    workloadsAllowed(batch, creating(type, namespace)).find(
      (one) => prepares(one) && runsWithout(one, wanted),
    ) ?? hooks.find((hook) => hasUnseenRights(hook, batch) && runsWithout(hook, wanted));
  return workload && undecided(wanted, workload, `it may create ${type.resource} before the rest starts`);
}

/** Why a name that is absent may yet come. Undefined if nothing in the batch speaks of it. */
export function possibleSupplier(wanted: Name, around: Surroundings): Unknown | undefined {
  if (around.batch.objects.length === 0) return undefined;
  return (
    supplierThatSpells(wanted, around) ??
    supplierByPrefix(wanted, around) ??
    supplierThatPrepares(wanted, around)
  );
}

/**
 * An operator or a controller beside the absent object, which could make it under a name that no manifest spells.
 * That excuses nothing, but it leaves the fault short of certain.
 */
export function hasOperatorNearby(wanted: Name & { type: ResourceType }, around: Surroundings): boolean {
  const { batch } = around;
  const { namespace = '', type } = wanted;
  const resources = indexOf(batch).resourcesIn.get(namespace) ?? [];
  return (
    resources.some((resource) => mayMake(resource, wanted, around)) ||
    workloadsAllowed(batch, creating(type, wanted.namespace)).some((workload) =>
      runsWithout(workload, wanted),
    )
  );
}
