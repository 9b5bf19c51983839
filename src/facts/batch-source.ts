import type { KubeObject } from '../kube/object.ts';
import { Authorizer, includesName, type Names, namesGrantedBy } from './authorizer.ts';
import type { Fact } from './fact.ts';
import type { ObjectSet } from './object-set.ts';
import { clusterRoles, roles } from './rbac.ts';
import { SnapshotSource } from './snapshot-source.ts';
import { type Access, type FactSource, Unknown } from './source.ts';

/** The cluster as it will be once the batch under review is applied. */
export class BatchSource implements FactSource {
  readonly #mergedLists = new Map<string, { base: readonly KubeObject[]; merged: readonly KubeObject[] }>();
  readonly #namesByNewRoles = new Map<string, Names>();
  readonly #byNewBindings: Authorizer;
  readonly #byAllBindings: Authorizer = new Authorizer({ bindings: this, roles: this });
  #uncached?: FactSource;
  readonly authorizer?: Authorizer;

  constructor(
    private readonly batch: ObjectSet,
    private readonly base: FactSource,
  ) {
    this.#byNewBindings = new Authorizer({ bindings: new SnapshotSource(batch), roles: this });
    this.authorizer = base.authorizer && this.#byAllBindings;
  }

  get<T extends KubeObject>(fact: Fact<T>, name: string, namespace?: string): T | undefined | Unknown {
    if (fact.ignoresBatch) return this.base.get(fact, name, namespace);
    return this.batch.projected(fact).get(name, namespace) ?? this.base.get(fact, name, namespace);
  }

  list<T extends KubeObject>(fact: Fact<T>, namespace?: string): readonly T[] | Unknown {
    const base = this.base.list(fact, namespace);
    const table = this.batch.projected(fact);
    const added = table.list(namespace);
    if (base instanceof Unknown || added.length === 0) return base;

    const key = `${fact.key} ${namespace}`;
    const earlier = this.#mergedLists.get(key);
    if (earlier?.base === base) return earlier.merged as readonly T[];
    const kept = base.filter(({ metadata }) => !table.get(metadata.name ?? '', metadata.namespace));
    const merged = [...kept, ...added];
    this.#mergedLists.set(key, { base, merged });
    return merged;
  }

  can(access: Access): boolean | Unknown {
    const byNewBindings = this.#byNewBindings.allows(access);
    if (byNewBindings === true) return true;
    if (this.authorizer) return this.authorizer.allows(access);
    const already = this.base.can(access);
    if (already !== false) return already;
    // A role of the batch can take effect through a binding that the cluster already holds.
    const isInNewRole = this.#isInNewRole(access) || this.#isInNewRole(access, access.namespace);
    return isInNewRole ? this.#byAllBindings.allows(access) : byNewBindings;
  }

  #isInNewRole(access: Access, namespace?: string): boolean {
    const key = `${access.verb} ${access.resource}.${access.group} ${namespace ?? ''}`;
    const names =
      this.#namesByNewRoles.get(key) ??
      namesGrantedBy(
        this.batch.projected(namespace === undefined ? clusterRoles : roles).list(namespace),
        access,
      );
    this.#namesByNewRoles.set(key, names);
    return includesName(names, access.name);
  }

  uncached(): FactSource {
    return this.base.uncached ? (this.#uncached ??= new BatchSource(this.batch, this.base.uncached())) : this;
  }
}
