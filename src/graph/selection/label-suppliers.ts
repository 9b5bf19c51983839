// Evidence that something will make what a selector asks for, though no manifest holds it. It is about the
// selector's own labels: that an operator is present, or may update pods, shows nothing.
import type { Context } from '../../engine/rule.ts';
import { type Crd, crds } from '../../facts/crds.ts';
import { CUSTOM_RESOURCES, customResources } from '../../facts/custom-resources.ts';
import type { Need } from '../../facts/fact.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import { Unknown } from '../../facts/source.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { groupOf, isRecord, kindAndName, type KubeObject, own } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { makersIn } from '../references/suppliers.ts';
import { keysOf, type Pool, selected, without } from './candidates.ts';
import type { Selection } from './selection.ts';

export const LABEL_SUPPLIER_NEEDS: readonly Need[] = [crds, CUSTOM_RESOURCES];

const ROLE = /^(leader|master|primary|active|standby|replica|slave|secondary|follower|read-?(only|write))$/i;
/** `vault-active`, `isMaster` */
const FLAG_KEY = /(^|[-_./]|\bis)(leader|master|primary|active|standby|sealed|ready|serving)$/i;
/** `spilo-role`, `cnpg.io/instanceRole` */
const ROLE_KEY = /(role|role-?type|status|state)$/i;
const MOST_KINDS_READ = 5;

/** A label that tells which member of a group leads. An election sets it, and no template does. */
export function isElected(key: string, value = 'true'): boolean {
  return /^(true|false|yes|no)$/i.test(value) ? FLAG_KEY.test(key) : ROLE_KEY.test(key) && ROLE.test(value);
}

/** `cnpg.io` of `postgresql.cnpg.io`. Everyone uses Kubernetes' own domains, so there the whole name counts. */
function domainOf(name: string): string {
  return /(^|[.-])(kubernetes|k8s)\.io$/.test(name) ? name : name.split('.').slice(-2).join('.');
}

function domainsIn({ selector }: Selection): string[] {
  return keysOf(selector).flatMap((key) => (key.includes('/') ? domainOf(key.split('/')[0] ?? '') : []));
}

/** Its values, and its keys without their domains. */
function wordsIn({ selector }: Selection): string[] {
  const words = [
    ...keysOf(selector).map((key) => key.replace(/^.*\//, '')),
    ...Object.values(selector.matchLabels ?? {}),
  ];
  return words.map((word) => word.toLowerCase().replaceAll('-', ''));
}

/** `key=value` for each field of a custom resource that holds text. */
function pairsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(pairsIn);
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    typeof child === 'string' ? `${key}=${child}` : pairsIn(child),
  );
}

/** A Kafka's `entityOperator` asks for pods called entity-operator. Fields of one word are too common to count. */
function componentsIn(spec: unknown): string[] {
  const fields = Object.keys(isRecord(spec) ? spec : {});
  return fields.filter((field) => /[A-Z]/.test(field)).map((field) => field.toLowerCase());
}

/** `key=value` in the commands of a workload or the scripts of a ConfigMap, as `kubectl label` takes them. */
function pairsInScripts(object: KubeObject): string[] {
  const { containers = [], initContainers = [] } = podTemplateOf(object)?.spec ?? {};
  const texts = [
    ...[...initContainers, ...containers].map(({ command = [], args = [] }) =>
      [...command, ...args].join(' '),
    ),
    ...(object.kind === 'ConfigMap' ? Object.values((object as { data?: object }).data ?? {}) : []),
  ];
  return texts
    .flatMap((text) => String(text).split('\n'))
    .filter((line) => line.includes('kubectl') && line.includes(' label '))
    .flatMap((line) => line.replaceAll(/["']/g, '').split(/[\s;]+/));
}

/** The batch's objects that may make or label pods, by each clue that a selector may hold to them. */
const byClue = memoized((batch: ObjectSet) => {
  const having = (object: KubeObject, clues: string[]): { clue: string; object: KubeObject }[] =>
    clues.map((clue) => ({ clue, object }));
  const ofMakers = makersIn(batch).flatMap((object) =>
    having(object, [
      `name ${object.metadata.name}`,
      `kind ${object.kind.toLowerCase()}`,
      `domain ${domainOf(groupOf(object.apiVersion))}`,
      ...componentsIn(object.spec).map((component) => `kind ${component}`),
      ...pairsIn(object.spec),
    ]),
  );
  const ofScripts = batch.objects.flatMap((object) => having(object, pairsInScripts(object)));
  return groupBy([...ofMakers, ...ofScripts], ({ clue }) => clue);
});

/** `orders`, and `orders-db` too, of `orders-db-rw`. */
function prefixesOf(name: string): string[] {
  return name.split('-').map((_, index, words) => words.slice(0, index + 1).join('-'));
}

function supplierInBatch({ batch }: Context, selection: Selection, pool: Pool): KubeObject | undefined {
  const { selector, places } = selection;
  const labels = Object.entries(selector.matchLabels ?? {});
  // A label that some template has needs no supplier, and custom resources spell it in selectors of their own.
  const unheld = labels.filter(
    ([key, value]) => selected(pool, { matchLabels: { [key]: value } }).length === 0,
  );
  const clues = [
    ...labels.flatMap(([, value]) => prefixesOf(value).map((name) => `name ${name}`)),
    ...unheld.map((pair) => pair.join('=')),
    ...domainsIn(selection).map((domain) => `domain ${domain}`),
    ...wordsIn(selection).flatMap((word) => [`kind ${word}`, `kind ${word.replace(/s$/, '')}`]),
  ];
  const reaches = ({ metadata, spec }: KubeObject): boolean =>
    places.some(
      (place) =>
        place === undefined ||
        (metadata.namespace ?? place) === place ||
        pairsIn(spec).some((pair) => pair.toLowerCase().endsWith(`namespace=${place}`)),
    );
  return clues.flatMap((clue) => byClue(batch).get(clue) ?? []).find(({ object }) => reaches(object))?.object;
}

const crdIndexOf = memoized((all: readonly Crd[]) => ({
  domains: new Set(all.map(({ spec }) => domainOf(spec?.group ?? ''))),
  byKind: groupBy(all, ({ spec }) => spec?.names.kind?.toLowerCase()),
}));

/** An operator of the cluster that a label names: by its domain, or by a kind of which there are objects. */
function installedOperator({ facts }: Context, selection: Selection): string | undefined {
  const { domains, byKind } = crdIndexOf(facts.listSoFar(crds).objects);
  const domain = domainsIn(selection).find((one) => domains.has(one));
  if (domain) return `the operator of ${domain}`;
  const hasObjects = (crd: Crd): boolean =>
    selection.places.some((place) => {
      const objects = facts.attempt(() => facts.list(customResources(crd), place));
      return objects instanceof Unknown || objects.length > 0;
    });
  const kinds = [...new Set(wordsIn(selection))].flatMap((word) => byKind.get(word) ?? []);
  const crd = kinds.slice(0, MOST_KINDS_READ).find(hasObjects);
  return crd && `a ${crd.spec?.names.kind}`;
}

/** What may add the labels that some pods lack while they run. */
function labeller({ batch }: Context, { of, selector }: Selection, pool: Pool): string | undefined {
  if (of !== 'pod') return undefined;
  const lasting = without(selector, isElected);
  if (keysOf(lasting).length < keysOf(selector).length && selected(pool, lasting).length > 0)
    return 'an election';

  // A Rollout labels its pods by their stage. Only its manifest says how, and the cluster's copy leaves that out.
  const rollout = pool.lists.flat().find(({ object, labels }) => {
    if (object.kind !== 'Rollout') return false;
    const whole = batch.whole(object);
    const wanted = Object.entries(selector.matchLabels ?? {});
    const lacking = wanted.filter(([key, value]) => own(labels, key) !== value);
    if (whole) return lacking.every((pair) => pairsIn(whole.spec).includes(pair.join('=')));
    return lacking.length < wanted.length && lacking.every(([key]) => own(labels, key) === undefined);
  });
  return rollout && kindAndName(rollout.object, rollout.object.metadata.namespace);
}

/** Names what may make or label the objects that a selector asks for. Needs `LABEL_SUPPLIER_NEEDS`. */
export function labelSupplier(context: Context, selection: Selection, pool: Pool): string | undefined {
  const inBatch = supplierInBatch(context, selection, pool);
  if (inBatch) return kindAndName(inBatch, selection.owner.metadata.namespace);
  return labeller(context, selection, pool) ?? installedOperator(context, selection);
}
