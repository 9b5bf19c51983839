import { groupOf, type KubeObject, type ResourceType } from '../kube/object.ts';
import { covers, type Fact } from './fact.ts';
import { ObjectTable } from './object-table.ts';

type Kind = Pick<ResourceType, 'group' | 'kind'>;

/** Whole objects of any kinds, with their namespaces filled in: a snapshot, or the batch under review. */
export class ObjectSet {
  readonly #byKind = new Map<string, ObjectTable>();
  readonly #projected = new Map<string, ObjectTable>();

  constructor(readonly objects: readonly KubeObject[] = []) {
    for (const object of objects) {
      const key = `${object.kind}.${groupOf(object.apiVersion)}`;
      const table = this.#byKind.get(key) ?? new ObjectTable();
      table.set(object);
      this.#byKind.set(key, table);
    }
  }

  find({ group, kind }: Kind, name: string, namespace?: string): KubeObject | undefined {
    return this.#byKind.get(`${kind}.${group}`)?.get(name, namespace);
  }

  ofKind({ group, kind }: Kind, namespace?: string): readonly KubeObject[] {
    return this.#byKind.get(`${kind}.${group}`)?.list(namespace) ?? [];
  }

  /** The set's objects as a fact sees them. */
  projected<T extends KubeObject>(fact: Fact<T>): ObjectTable<T> {
    let table = this.#projected.get(fact.key) as ObjectTable<T> | undefined;
    if (!table) {
      const objects = this.ofKind(fact).filter((object) => covers(fact, object)) as T[];
      table = new ObjectTable(objects.map(fact.project));
      this.#projected.set(fact.key, table);
    }
    return table;
  }
}

export const NO_OBJECTS = new ObjectSet();
