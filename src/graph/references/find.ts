// Reads the table forwards. Every workload passes here, so a kind's rows are merged and its object is walked once.
import { childOf } from '../../kube/edits.ts';
import { type Field, fieldOf, fieldsAt } from '../../kube/field-path.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { groupOf, kindIdOf, type KubeObject } from '../../kube/object.ts';
import { isClusterScoped } from '../../kube/scope.ts';
import { isTypo } from '../typos.ts';
import { guessedTableOf } from './guessed-rows.ts';
import type { Referent } from './referents.ts';
import { type Holder, type Part, PARTS, type Reference, type Referrer, type Row } from './row.ts';
import { REFERRERS } from './table.ts';

interface Branch {
  /** `field` is the one that holds the name, where a look at it is enough to pass the row over. */
  rows: { row: Row; field?: string }[];
  onward: { key: string; isList: boolean; branch: Branch }[];
}

function addRow(branch: Branch, [step, ...rest]: readonly string[], row: Row): void {
  if (!step) return void branch.rows.push({ row, field: row.orDefault ? undefined : keyOf(row.name) });
  const isList = step.endsWith('[]');
  for (const key of step.replace('[]', '').split('|')) {
    let next = branch.onward.find((other) => other.key === key && other.isList === isList);
    if (!next) branch.onward.push((next = { key, isList, branch: { rows: [], onward: [] } }));
    addRow(next.branch, rest, row);
  }
}

const byKind = memoized((table: readonly Referrer[]) =>
  groupBy(table, ({ kind, group }) => `${kind}.${group}`),
);

const treeOf = memoized((referrers: readonly Referrer[]) => {
  const tree: Branch = { rows: [], onward: [] };
  for (const row of referrers.flatMap(({ rows }) => rows)) addRow(tree, row.at.split('.'), row);
  return tree;
});

/** What an object names and needs, in the order of the table. Its namespace must be settled. */
export function referencesOf(object: KubeObject, table: readonly Referrer[] = REFERRERS): Reference[] {
  const found: Reference[] = [];
  const path: (string | number)[] = [];

  function walk(node: unknown, { rows, onward }: Branch, item?: Holder): void {
    if (typeof node !== 'object' || node === null) return;
    const value = node as Holder;
    for (const { row, field } of rows) {
      const isUnset = field !== undefined && value[field] === undefined;
      if (isUnset || row.unless?.(value, { object, item: item ?? value })) continue;
      found.push(...referencesAt({ path: [...path], value }, row, object));
    }
    for (const step of onward) {
      if (step.key !== '*') enter(value, step.key, step, item);
      else for (const key in value) enter(value, key, step, item);
    }
  }

  function enter(
    parent: Holder,
    key: string,
    { isList, branch }: Branch['onward'][number],
    item?: Holder,
  ): void {
    const child = parent[key];
    if (child === undefined) return;
    path.push(key);
    if (!isList) walk(child, branch, item);
    else if (Array.isArray(child)) {
      child.forEach((entry: Holder, index) => {
        path.push(index);
        walk(entry, branch, item ?? entry);
        path.pop();
      });
    }
    path.pop();
  }

  const referrers = byKind(table).get(kindIdOf(object)) ?? guessedTableOf(object);
  if (referrers.length > 0) walk(object, treeOf(referrers));
  return found;
}

const NO_FIELDS: readonly Field[] = [];
const keys = new Map<string, string | undefined>();

/** The key, if that is all that a pattern is. `[key]` is one key, dots and all. */
function keyOf(pattern: string): string | undefined {
  if (!keys.has(pattern))
    keys.set(pattern, /^\w+$/.test(pattern) ? pattern : /^\[(.+)\]$/.exec(pattern)?.[1]);
  return keys.get(pattern);
}

function fieldsIn(holder: Field, pattern: string | undefined): readonly Field[] {
  if (pattern === undefined) return NO_FIELDS;
  const key = keyOf(pattern);
  if (key === undefined) return fieldsAt(holder, pattern);
  return (childOf(holder.value, key) ?? undefined) === undefined ? NO_FIELDS : [fieldOf(holder, key)];
}

function textIn(holder: Field, pattern: string | undefined): string | undefined {
  const value = fieldsIn(holder, pattern)[0]?.value;
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function referentOf(holder: Field, row: Row): Pick<Reference, 'to' | 'unknownKind'> | undefined {
  const [kind, written] = [textIn(holder, row.kind), textIn(holder, row.group)];
  const hasApiVersion = row.group === 'apiVersion';
  const group = written && (hasApiVersion ? groupOf(written) : written.replace(/^core$/, ''));
  const isOfGroup = (candidate: Referent): boolean => group === undefined || group === candidate.group;
  // Kubernetes' own mapping from kinds to resources also knows each kind in lower case.
  const isOfKind = (candidate: Referent): boolean =>
    kind === undefined || kind === candidate.kind || (hasApiVersion && kind === candidate.kind.toLowerCase());
  const to = row.to.find(isOfKind);
  if (to && isOfGroup(to)) return { to };
  // Any other group may have a kind of the same name, but these two are known in full.
  const isKnownGroup = hasApiVersion && (group === '' || group === 'apps');
  if (to) return isKnownGroup ? { to, unknownKind: { kind: to.kind, isOnlyGroup: true } } : undefined;
  if (kind === undefined) return undefined;
  const meant = row.to.find((candidate) => isOfGroup(candidate) && isTypo(kind, candidate.kind));
  if (meant) return { to: meant, unknownKind: { kind } };
  return isKnownGroup && row.to[0] ? { to: row.to[0], unknownKind: { kind, isGuessed: true } } : undefined;
}

export function isNamespaced({ fact, group, kind }: Referent): boolean {
  return fact?.namespaced ?? !isClusterScoped(group, kind);
}

function referencesAt(holder: Reference['holder'], row: Row, object: KubeObject): Reference[] {
  const referent = referentOf(holder, row);
  if (!referent) return [];
  const { to, unknownKind } = referent;
  const namespace = isNamespaced(to)
    ? (textIn(holder, row.namespace) ?? object.metadata.namespace)
    : undefined;
  const parts: Part[] = [];
  for (const what of PARTS) {
    for (const { path, value } of fieldsIn(holder, row[what])) {
      if (value && (typeof value === 'string' || typeof value === 'number'))
        parts.push({ what, value, path, asVariable: row.asVariable, podPorts: row.podPorts });
    }
  }
  const names = fieldsIn(holder, row.name);
  if (names.length === 0 && row.orDefault)
    return [{ row, to, path: [...holder.path, ...row.name.split('.')], holder, parts }];

  const references: Reference[] = [];
  for (const { path, value: name } of names) {
    if (typeof name !== 'string' || (name === '' && !row.orDefault)) continue;
    const reference = { row, to, name, namespace, path, holder, parts, unknownKind };
    const parsed = row.parse?.(name, object);
    if (parsed || !row.parse) references.push(parsed ? { ...reference, ...parsed } : reference);
  }
  return references;
}

/** The same for all references to one object. */
export function targetOf({
  to,
  namespace,
  name,
  host,
}: Pick<Reference, 'to' | 'namespace' | 'name' | 'host'>): string {
  return `${to.kind} ${namespace} ${name ?? host}`;
}
