// Reads the table of suppliers: what the batch, or the cluster, is known to make under a name.
import type { Context } from '../../engine/rule.ts';
import { tendingOf } from '../../facts/configuration.ts';
import { type Crd, crdOfKind, crds } from '../../facts/crds.ts';
import { CUSTOM_RESOURCES, objectsWithFields, typeDefinedBy } from '../../facts/custom-resources.ts';
import type { Need } from '../../facts/fact.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { valuesAt } from '../../kube/field-path.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { kindIdOf, kindNamed, type KubeObject, type Labels } from '../../kube/object.ts';
import { type LabelSelector, selects } from '../../kube/selector.ts';
import { allOf } from '../../model/all-of.ts';
import { staysAsItIs } from './dependents.ts';
import { listIfInstalled } from './installed.ts';
import { tablesOf } from './policy-rows.ts';
import type { Named } from './row.ts';
import { type Obstacle, type Supplier, SUPPLIERS } from './suppliers.ts';

export interface Supply {
  kind: string;
  name: string;
  maker: KubeObject;
  row: Supplier;
  keys?: readonly string[];
  obstacle?: Obstacle;
}

export const SUPPLIER_NEEDS: readonly Need[] = [
  crds,
  namespaces,
  CUSTOM_RESOURCES,
  ...SUPPLIERS.flatMap(({ fact }) => (fact && 'project' in fact ? fact : [])),
];

const byMaker = memoized((table: readonly Supplier[]) => groupBy(table, ({ from }) => from));

/** What an object will have its controller make. */
export function suppliesOf(maker: KubeObject, table: readonly Supplier[]): Supply[] {
  const rows = byMaker(table).get(kindIdOf(maker)) ?? [];
  return rows.flatMap((row) =>
    row
      .names(maker)
      .filter((name) => typeof name === 'string')
      .map((name) => ({ kind: row.makes, name, maker, row, keys: row.keys?.(maker)?.map(String) })),
  );
}

const indexOf = memoized((table: readonly Supplier[]) =>
  memoized((makers: readonly KubeObject[]) => {
    const all = makers.flatMap((maker) => suppliesOf(maker, table));
    const places = groupBy(all, ({ kind, maker }) => `${kind} ${maker.metadata.namespace ?? ''}`);
    return {
      byName: groupBy(all, ({ kind, name }) => `${kind} ${name}`),
      names: new Map(Array.from(places, ([place, supplies]) => [place, supplies.map(({ name }) => name)])),
    };
  }),
);

function namedAmong(makers: readonly KubeObject[], { to, name }: Named, context: Context): Supply[] {
  const { byName } = indexOf(tablesOf(context).suppliers)(makers);
  return byName.get(`${to.kind} ${name}`) ?? byName.get(`${to.kind} ${name.replace(/-\d+$/, '-*')}`) ?? [];
}

/** Whether a supply comes to a namespace, or may. */
function reaches({ maker, row }: Supply, namespace: string | undefined, { facts }: Context): boolean {
  if (maker.metadata.namespace) return maker.metadata.namespace === namespace;
  const selectors = (row.into?.(maker) ?? []) as LabelSelector[];
  const home = selectors.length > 0 && namespace && facts.ifKnown(() => facts.get(namespaces, namespace));
  return !home || selectors.some((selector) => selects(selector, home.metadata.labels));
}

function suppliesAmong(makers: readonly KubeObject[], target: Named, context: Context): Supply[] {
  return namedAmong(makers, target, context)
    .filter((supply) => reaches(supply, target.namespace, context))
    .map((supply) => ({ ...supply, obstacle: supply.row.obstacle?.(supply.maker, context) }));
}

export function batchSupplies(target: Named, context: Context): Supply[] {
  return suppliesAmong(context.batch.objects, target, context);
}

/** What the batch makes under that name in any namespace, and marks for a replicator. */
export function copiedSupplyOf(target: Named, context: Context): Supply | undefined {
  return namedAmong(context.batch.objects, target, context).find(
    ({ maker, row }) =>
      row.marks &&
      valuesAt(maker, row.marks).some((marks) => tendingOf({ labels: marks as Labels }) === 'copied'),
  );
}

const NO_NAMES: readonly string[] = [];

export function namesSuppliedInBatch(
  { to, namespace = '' }: Omit<Named, 'name'>,
  context: Context,
): readonly string[] {
  return (
    indexOf(tablesOf(context).suppliers)(context.batch.objects).names.get(`${to.kind} ${namespace}`) ??
    NO_NAMES
  );
}

/** Of the makers that the cluster holds, and that the change under review leaves there. Needs `SUPPLIER_NEEDS`. */
export function storedSupplies(target: Named, context: Context): Supply[] {
  const { facts, write } = context;
  const { to, namespace } = target;
  const read = ({ from, fact }: Supplier): readonly KubeObject[] => {
    if (!fact || 'project' in fact) return fact ? listIfInstalled(context, fact, namespace) : [];
    const crd = crdOf(from, facts.list(crds));
    return crd ? facts.list(objectsWithFields(typeDefinedBy(crd), fact.fields), namespace) : [];
  };
  const rows = tablesOf(context).suppliers.filter(({ makes }) => makes === to.kind);
  return [
    ...new Set(
      allOf(
        facts,
        rows.map((row) => () => read(row)),
      ),
    ),
  ]
    .flatMap((makers) => suppliesAmong(makers, target, context))
    .filter(({ maker }) => write.operation !== 'DELETE' || staysAsItIs(maker, context));
}

/** The CRD of a `Kind.group`. */
export function crdOf(id: string, all: readonly Crd[]): Crd | undefined {
  const { group, kind } = kindNamed(id);
  return crdOfKind(all, group, kind);
}
