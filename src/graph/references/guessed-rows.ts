// Custom resources that the table does not know still name Secrets and ConfigMaps in a few usual shapes.
import { groupBy } from '../../kube/indexing.ts';
import { groupOf, isRecord, type KubeObject } from '../../kube/object.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { CONFIG_MAP, SECRET } from './referents.ts';
import { isOptional, type Referrer, type Row } from './row.ts';

const SHAPES = [
  { field: /^secret(Key)?Ref$|Secret(Key)?Ref$/, to: SECRET },
  { field: /^configMap(Key)?Ref$|ConfigMap(Key)?Ref$/, to: CONFIG_MAP },
];
const DEEPEST = 12;

function* rowsWithin(value: unknown, at: string, depth: number): Generator<Row> {
  if (depth > DEEPEST) return;
  if (Array.isArray(value)) for (const item of value) yield* rowsWithin(item, `${at}[]`, depth + 1);
  if (!isRecord(value)) return;
  for (const [key, child] of Object.entries(value)) {
    if (!/^\w+$/.test(key)) continue;
    const to = SHAPES.find(({ field }) => field.test(key))?.to;
    if (!to) yield* rowsWithin(child, `${at}.${key}`, depth + 1);
    else
      yield {
        at: `${at}.${key}`,
        name: 'name',
        key: 'key',
        namespace: 'namespace',
        to: [to],
        consequence: 'its controller will probably fail',
        unless: isOptional,
        // The field may name what the controller makes.
        onlyNearMiss: true,
        isGuess: true,
      };
  }
}

/** A table for this one object. Empty if no field has such a shape. */
export function guessedTableOf({ apiVersion, kind, spec }: KubeObject): Referrer[] {
  const group = groupOf(apiVersion);
  if (isBuiltInGroup(group) || kind.startsWith('Cluster')) return [];
  const rows = [...groupBy(rowsWithin(spec, 'spec', 0), ({ at }) => at).values()].map(([first]) => first);
  return rows.length > 0 ? [{ group, kind, rows }] : [];
}
