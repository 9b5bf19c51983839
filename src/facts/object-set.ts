import { type MistypedField, mistypedFieldsOf } from '../kube/decode.ts';
import { valueAt } from '../kube/edits.ts';
import { formatPath } from '../kube/field-path.ts';
import { isKind } from '../kube/kinds.ts';
import { groupOf, kindAndName, kindIdOf, type KubeObject, type ResourceType } from '../kube/object.ts';
import { covers, type Fact } from './fact.ts';
import { ObjectTable } from './object-table.ts';
import { Unknown } from './source.ts';

type Kind = Pick<ResourceType, 'group' | 'kind'>;

/** Whole, decoded objects of any kinds, with their namespaces filled in: a snapshot, or the batch under review. */
export class ObjectSet {
  readonly #byKind = new Map<string, ObjectTable>();
  readonly #projected = new Map<string, ObjectTable>();
  readonly #withEmptiedFields: KubeObject[] = [];

  constructor(
    readonly objects: readonly KubeObject[] = [],
    /** A HelmRelease, an Application or the like that is known to bring nothing beyond what the set holds. */
    readonly isBuilt: (object: KubeObject) => boolean = () => false,
  ) {
    for (const object of objects) {
      const key = kindIdOf(object);
      const table = this.#byKind.get(key) ?? new ObjectTable();
      table.set(object);
      this.#byKind.set(key, table);
      if (emptiedFieldsOf(object).length > 0) this.#withEmptiedFields.push(object);
    }
  }

  find({ group, kind }: Kind, name: string, namespace?: string): KubeObject | undefined {
    return this.#byKind.get(`${kind}.${group}`)?.get(name, namespace);
  }

  /** The set's own copy of an object, of which the caller may have only a projection. */
  whole({ apiVersion, kind, metadata }: KubeObject): KubeObject | undefined {
    return this.find({ group: groupOf(apiVersion), kind }, metadata.name ?? '', metadata.namespace);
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

  /**
   * An object that has lost a field to decoding must not pass for one that lacks a key, port or label. With a name
   * this asks about one object, and without about a namespace's list.
   */
  doubtAbout(fact: Fact, namespace?: string, name?: string): Unknown | undefined {
    for (const object of this.#withEmptiedFields) {
      const { metadata } = object;
      if (!isKind(object, fact) || metadata.namespace !== namespace) continue;
      const projection = this.projected(fact).get(metadata.name ?? '', namespace);
      const field = emptiedFieldsOf(object).find(({ path }) =>
        name === undefined
          ? valueAt(projection, ...path) !== undefined || path.includes('labels')
          : name === metadata.name,
      );
      if (!projection || !field) continue;
      const reason = `${formatPath(field.path)} of ${kindAndName(object)} has the wrong type`;
      return new Unknown('unread-input', reason);
    }
    return undefined;
  }
}

function emptiedFieldsOf(object: KubeObject): MistypedField[] {
  return mistypedFieldsOf(object)?.filter(({ readAs }) => readAs === 'empty') ?? [];
}

export const NO_OBJECTS = new ObjectSet();
