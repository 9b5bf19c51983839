import type { Fact } from '../facts/fact.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import { ObjectTable } from '../facts/object-table.ts';
import { type Access, type FactSource, Unknown } from '../facts/source.ts';
import { memoized } from '../kube/indexing.ts';
import type { KubeObject } from '../kube/object.ts';

/** Up to here single reads cost less, as the namespace may hold far more than the release. */
const MOST_SINGLE_READS = 8;
/** For a release that spans many namespaces, with a few objects in each. */
const MOST_SINGLE_READS_IN_ALL = 64;

const tableOf = memoized((objects: readonly KubeObject[]) => new ObjectTable(objects));

/**
 * The cluster for one release. It lists a kind in a namespace if the release holds many such objects, or asks for
 * many: a read for each would run into the limit on look-ups, and the verdict would depend on timing.
 */
export class ReadByKind implements FactSource {
  readonly #readSingly = new Map<string, Set<string>>();
  #uncached?: FactSource;
  readonly authorizer: FactSource['authorizer'];
  readonly uncached?: () => FactSource;

  constructor(
    private readonly cluster: FactSource,
    private readonly release: ObjectSet,
  ) {
    this.authorizer = cluster.authorizer;
    const uncached = cluster.uncached?.();
    if (uncached) this.uncached = () => (this.#uncached ??= new ReadByKind(uncached, release));
  }

  get<T extends KubeObject>(fact: Fact<T>, name: string, namespace?: string): T | undefined | Unknown {
    const single = this.cluster.get(fact, name, namespace);
    if (!(single instanceof Unknown && single.lookUp) || !this.#isOneOfMany(fact, name, namespace))
      return single;
    const all = this.cluster.list(fact, namespace);
    if (all instanceof Unknown) return all.lookUp ? all : single;
    return tableOf(all).get(name, namespace) as T | undefined;
  }

  list<T extends KubeObject>(fact: Fact<T>, namespace?: string): readonly T[] | Unknown {
    return this.cluster.list(fact, namespace);
  }

  can(access: Access): boolean | Unknown {
    return this.cluster.can(access);
  }

  #isOneOfMany(fact: Fact, name: string, namespace?: string): boolean {
    // Such a list is partial, or comes from a cache, and so proves no absence.
    if (fact.sample || (fact.slowToList && namespace === undefined)) return false;
    const [here, anywhere] = [this.release.ofKind(fact, namespace).length, this.release.ofKind(fact).length];
    if (here > MOST_SINGLE_READS || (here > 1 && anywhere > MOST_SINGLE_READS_IN_ALL)) return true;
    const key = `${fact.key} ${namespace}`;
    const names = this.#readSingly.get(key) ?? new Set();
    this.#readSingly.set(key, names);
    if (names.size < MOST_SINGLE_READS) names.add(name);
    return !names.has(name);
  }
}
