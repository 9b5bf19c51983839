// Finds the schema that an object will be held to, and what in the object departs from it.
import { isLocalConfig } from '../../delivery/marks.ts';
import type { Context } from '../../engine/rule.ts';
import { crdOfKind, crds, crdSchemas } from '../../facts/crds.ts';
import type { Need } from '../../facts/fact.ts';
import { Unknown } from '../../facts/source.ts';
import { asWritten } from '../../kube/decode.ts';
import type { Field } from '../../kube/field-path.ts';
import { isRecord, type KubeObject, own, versionOf } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { NEWEST_SCHEMA } from '../../kube/schema/built-in-table.ts';
import { asWholeObject, builtInSchema } from '../../kube/schema/built-in.ts';
import { hasType, type Schema, schemaOfField } from '../../kube/schema/schema.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { eitherOf } from '../../util/phrases.ts';

export const SCHEMA_NEEDS: readonly Need[] = [crds, crdSchemas];

export interface Departures {
  mistyped: (Field & { schema: Schema })[];
  missing: Field[];
  /** `problem` completes a sentence that starts with the field. */
  outOfRange: (Field & { problem: string; choices?: readonly unknown[] })[];
  /** `around` has the maps that hold it, the innermost last. */
  unknown: (Field & { around: readonly (Field & { schema: Schema })[] })[];
  /** The schema is the built-in table's, and the cluster's release may be newer. */
  mayBeNewer: boolean;
  schema: Schema;
  isBuiltIn: boolean;
}

const SCHEMA_LEFT_OUT = new Unknown(
  'cannot-tell',
  'the release gate does not read the schema of so large a CRD',
);
const DEEPEST = 40;
/** To a built-in kind, empty text is no value. Some other fields that schemas require may be empty all the same. */
const NEVER_EMPTY = /^(name|namespace|mountPath|claimName|topologyKey|kind|operator|sideEffects)$/;

function customSchema({ write, facts }: Context): Schema | undefined {
  const { objects, unknown } = facts.listSoFar(crds);
  const name = crdOfKind(objects, write.group, write.kind)?.metadata.name;
  if (!name && unknown) throw unknown;
  const version =
    name &&
    facts.get(crdSchemas, name)?.spec?.versions?.find((one) => one.name === versionOf(write.apiVersion));
  const schema = version ? version.schema?.openAPIV3Schema : undefined;
  if (schema && !schema.type && write.release) throw SCHEMA_LEFT_OUT;
  return schema?.type && asWholeObject(schema);
}

/** Undefined if no schema is known to apply. `unserved-kind` says so where that is a fault. */
export function departuresOf(context: Context): Departures | undefined {
  const { write, object, facts, inquiries, versions } = context;
  return facts.once([departuresOf, object], () => {
    const found: Omit<Departures, 'schema'> = {
      mistyped: [],
      missing: [],
      outOfRange: [],
      unknown: [],
      mayBeNewer: false,
      isBuiltIn: isBuiltInGroup(write.group),
    };
    let schema: Schema | undefined;
    if (found.isBuiltIn) {
      const published = facts.attempt(() =>
        facts.known(inquiries.builtInSchema?.(write.apiVersion, write.kind)),
      );
      if (published instanceof Unknown && published.lookUp) throw published;
      schema = published instanceof Unknown ? undefined : published;
      found.mayBeNewer = !schema && (versions.cluster ?? Infinity) > NEWEST_SCHEMA;
      schema ??= builtInSchema(write.apiVersion, write.kind);
    } else schema = customSchema(context);
    if (!schema) return undefined;
    // A write does not set the status.
    const { status, ...written } = found.isBuiltIn ? object : asWritten(object);
    walk(written, schema, [], [], found);
    return { ...found, schema };
  });
}

/** `path` and `around` grow and shrink as it goes, so whatever is found takes a copy. */
function walk(
  value: unknown,
  schema: Schema,
  path: (string | number)[],
  around: (Field & { schema: Schema })[],
  found: Omit<Departures, 'schema'>,
): void {
  if (value === null || value === undefined || around.length > DEEPEST) return;
  if (!hasType(value, schema)) return void found.mistyped.push({ path: [...path], value, schema });
  const problem = rangeProblemOf(value, schema);
  if (problem) found.outOfRange.push({ path: [...path], value, problem, choices: schema.enum });
  if (Array.isArray(value) && schema.items) {
    for (let index = 0; index < value.length; index++) {
      path.push(index);
      walk(value[index], schema.items, path, around, found);
      path.pop();
    }
  }
  if (!isRecord(value) || schema.type !== 'object') return;

  around.push({ path: path.slice(), value, schema });
  for (const key in value) {
    const child = value[key];
    const ofChild = schemaOfField(schema, key);
    path.push(key);
    if (ofChild) walk(child, ofChild, path, around, found);
    else if (child !== null && child !== undefined)
      found.unknown.push({ path: [...path], value: child, around: [...around] });
    path.pop();
  }
  around.pop();
  for (const key of schema.required ?? []) {
    const isUnset =
      (own(value, key) ?? undefined) === undefined ||
      (found.isBuiltIn && value[key] === '' && NEVER_EMPTY.test(key));
    if (isUnset && !(key === 'status' && path.length === 0))
      found.missing.push({ path: [...path, key], value: undefined });
  }
}

/** It never quotes the value, which may be a secret. */
function rangeProblemOf(value: unknown, schema: Schema): string | undefined {
  if (schema.enum && typeof value !== 'object' && !schema.enum.includes(value))
    return `must be ${eitherOf(schema.enum.map(String).filter(Boolean))}`;
  if (schema.format === 'quantity' && typeof value === 'string' && parseQuantity(value.trim()) === undefined)
    return 'must be a quantity such as 500m or 1Gi';
  if (schema.format === 'byte' && typeof value === 'string' && !isBase64(value)) return 'must be in base64';
  if (typeof value === 'number') return sizeProblemOf(value, schema.minimum, schema.maximum);
  if (Array.isArray(value))
    return sizeProblemOf(value.length, schema.minItems, schema.maxItems, ' items long');
  if (typeof value !== 'string') return undefined;
  const length = schema.maxLength === undefined ? value.length : Array.from(value).length;
  return sizeProblemOf(length, schema.minLength, schema.maxLength, ' characters long');
}

function sizeProblemOf(size: number, least = -Infinity, most = Infinity, unit = ''): string | undefined {
  if (size < least) return `must be at least ${least}${unit}`;
  return size > most ? `must be at most ${most}${unit}` : undefined;
}

/** Go passes over line breaks, and wants the padding. */
function isBase64(text: string): boolean {
  const bare = text.replace(/[\r\n]/g, '');
  return bare.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(bare);
}

/** A file that no cluster is sent as it stands. */
export function isNotAsApplied(object: KubeObject): boolean {
  return 'sops' in object || isLocalConfig(object);
}
