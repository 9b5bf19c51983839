// The values that an Application gives Helm, as far as the Application itself shows them.
import yaml from 'js-yaml';
import { isRecord, own } from '../../kube/object.ts';
import type { Source } from './application.ts';

export type ValueKey = readonly string[];

/** Splits a key as `helm --set` does: at each dot that no backslash escapes. */
export function parseValueKey(dotted: string): ValueKey {
  return dotted.split(/(?<!\\)\./).map((part) => part.replaceAll('\\.', '.'));
}

export function formatValueKey(key: ValueKey): string {
  return key.map((part) => part.replaceAll('.', '\\.')).join('.');
}

const startsWith = (key: ValueKey, prefix: ValueKey): boolean => prefix.every((part, at) => key[at] === part);

/** In an ApplicationSet a key may still be a template. YAML reads an unquoted one as a map used as a key. */
const isTemplated = (key: string): boolean => key.includes('{{') || key === '[object Object]';

/** Stands for something above the key that setting it could replace: a scalar, a list or a template. */
export const BLOCKED = Symbol('blocked');

export class HelmValues {
  /** What may hold further values. */
  readonly unseen: string | undefined;
  readonly #inline: unknown;
  readonly #parameters: { key: ValueKey; value: unknown }[];

  constructor(private readonly helm: NonNullable<Source['helm']>) {
    this.#parameters = [...(helm.parameters ?? []), ...(helm.fileParameters ?? [])].map((parameter) => ({
      // `join[0]` sets the list `join`.
      key: parseValueKey((parameter.name ?? '').replace(/\[\d+\].*/, '')),
      value: 'value' in parameter ? parameter.value : '',
    }));
    this.unseen = helm.valueFiles?.length ? 'its value files' : undefined;
    try {
      // `valuesObject` replaces `values`: Argo CD does not merge the two.
      this.#inline = helm.valuesObject ?? yaml.load(helm.values ?? '', { json: true });
    } catch {
      this.#inline = BLOCKED;
    }
    if (!isRecord(this.#inline ?? {})) {
      this.#inline = undefined;
      this.unseen = 'its values, which are not plain YAML,';
    }
  }

  /** What the user set at a key, or undefined. Parameters beat inline values. */
  get(key: ValueKey): unknown {
    const parameter = this.#parameters.findLast(
      (set) => startsWith(key, set.key) || startsWith(set.key, key),
    );
    if (parameter) return parameter.key.length < key.length ? BLOCKED : parameter.value;
    if (this.#parameters.some((set) => set.key.some(isTemplated))) return BLOCKED;
    let value: unknown = this.#inline ?? undefined;
    for (const part of key) {
      if (value === undefined) return undefined;
      if (!isRecord(value) || Object.keys(value).some(isTemplated)) return BLOCKED;
      value = own(value, part);
    }
    return value;
  }

  /** Whether any key or text names this, such as an annotation on an object that is not known here. */
  mentions(word: string): boolean {
    const { values = '', valuesObject } = this.helm;
    const inline = valuesObject ? JSON.stringify(valuesObject) : String(values);
    return inline.includes(word) || this.#parameters.some(({ key }) => key.includes(word));
  }
}
