// The kinds that select pods or Services by their labels. A new one is one row.
import { isDeepStrictEqual } from 'node:util';
import { asTarget, type Context, type Target } from '../../engine/rule.ts';
import type { Fact, Need } from '../../facts/fact.ts';
import { type Monitor, podMonitors, serviceMonitors } from '../../facts/monitoring.ts';
import { networkPolicies } from '../../facts/network-policies.ts';
import { disruptionBudgets } from '../../facts/scaling.ts';
import { labelledServices, type Service } from '../../facts/services.ts';
import { childOf } from '../../kube/edits.ts';
import { parsePath, type PathSegments } from '../../kube/field-path.ts';
import { memoizedLast } from '../../kube/indexing.ts';
import { isKind } from '../../kube/kinds.ts';
import type { KubeObject, Labels } from '../../kube/object.ts';
import type { LabelSelector } from '../../kube/selector.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { asText, candidatesBy, keysOf, type Places, type Pool, poolOf } from './candidates.ts';
import { POD_SELECTION_NEEDS, podLabelsOf, podSelector, promisedPods } from './pods.ts';

export interface SelectorRow {
  fact: Fact;
  of: 'pod' | 'Service';
  /** The field of its `spec` that holds the selector. */
  field: string;
  /** Completes "so ...", for a selector that matches nothing. */
  consequence: string;
  /** It may select in other namespaces than its own. */
  spansNamespaces?: boolean;
  /** To match nothing is usual and harmless, so only a near miss counts. */
  onlyNearMiss?: boolean;
}

export const SERVICE_SELECTOR: SelectorRow = {
  fact: labelledServices,
  of: 'pod',
  field: 'selector',
  consequence: 'the Service will have no endpoints',
};

const MONITOR = { field: 'selector', consequence: 'nothing will be scraped', spansNamespaces: true };
export const MONITORS: readonly SelectorRow[] = [
  { ...MONITOR, fact: serviceMonitors, of: 'Service' },
  { ...MONITOR, fact: podMonitors, of: 'pod' },
];

export const BUDGET: SelectorRow = {
  fact: disruptionBudgets,
  of: 'pod',
  field: 'selector',
  consequence: 'the budget will protect no pod',
  onlyNearMiss: true,
};

export const NETWORK_POLICY: SelectorRow = {
  fact: networkPolicies,
  of: 'pod',
  field: 'podSelector',
  consequence: 'the policy applies to no pod',
  onlyNearMiss: true,
};

const ROWS: readonly SelectorRow[] = [SERVICE_SELECTOR, ...MONITORS, BUDGET, NETWORK_POLICY];

/** Those that also name a port of what they select. */
export const WITH_PORTS: readonly SelectorRow[] = [SERVICE_SELECTOR, ...MONITORS];

export function targetsOf(rows: readonly SelectorRow[]): Target[] {
  return rows.map(({ fact }) => asTarget(fact));
}

export const SELECTION_NEEDS: readonly Need[] = [...POD_SELECTION_NEEDS, labelledServices];

export interface Selection extends SelectorRow {
  /** The object that has the selector. */
  owner: KubeObject;
  /** Of the map that holds its labels. */
  path: PathSegments;
  written: LabelSelector;
  /** The same, without the labels that only running pods have. */
  selector: LabelSelector;
  places: Places;
}

/** Endpoints in other clusters stand behind such a Service. */
const GLOBAL_SERVICE = ['service.cilium.io/global', 'io.cilium/global-service'];

/** The API server's own, the cluster's DNS, and the one that the Prometheus operator keeps for kubelets. */
const BUILT_IN_SERVICES: readonly Service[] = [
  builtIn('default', 'kubernetes', { component: 'apiserver', provider: 'kubernetes' }),
  builtIn('kube-system', 'kube-dns', { 'k8s-app': 'kube-dns' }),
  builtIn('kube-system', 'kubelet', {
    'k8s-app': 'kubelet',
    'app.kubernetes.io/name': 'kubelet',
    'app.kubernetes.io/managed-by': 'prometheus-operator',
  }),
];

function builtIn(namespace: string, name: string, labels: Labels): Service {
  return { apiVersion: 'v1', kind: 'Service', metadata: { name, namespace, labels } };
}

export function isService({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Service' && apiVersion === 'v1';
}

/** The labels that a selector sees: a Service's own, or those of a workload's pods. */
export const labelsOf = memoizedLast((object: KubeObject): Labels =>
  isService(object) ? asText(object.metadata.labels) : (podLabelsOf(object) ?? {}),
);

function ignoresItsSelector({ metadata, spec }: Service): boolean {
  return (
    spec?.type === 'ExternalName' || GLOBAL_SERVICE.some((key) => metadata.annotations?.[key] === 'true')
  );
}

function placesOf({ metadata, spec }: Monitor): Places {
  const { any, matchNames } = spec?.namespaceSelector ?? {};
  if (any) return [undefined];
  return matchNames?.length ? [...new Set(matchNames)] : [metadata.namespace];
}

/** Undefined where the object has no selector that decides anything. */
export function selectionOf(owner: KubeObject, rows: readonly SelectorRow[] = ROWS): Selection | undefined {
  const row = rows.find(({ fact }) => isKind(owner, fact));
  const value = row && childOf(owner.spec, row.field);
  if (!row || !value) return undefined;

  // A Service's selector is a bare map of labels, and an empty one selects nothing.
  const isBare = row === SERVICE_SELECTOR;
  const { matchLabels, matchExpressions } = (isBare ? { matchLabels: value } : value) as LabelSelector;
  const written = { matchLabels: asText(matchLabels), matchExpressions: matchExpressions ?? undefined };
  const selector = row.of === 'pod' ? podSelector(written) : written;
  if (isBare && (keysOf(selector).length === 0 || ignoresItsSelector(owner as Service))) return undefined;
  const path = isBare ? ['spec', row.field] : ['spec', row.field, 'matchLabels'];
  return { owner, path, written, selector, places: placesOf(owner as Monitor), ...row };
}

/** An operator knows what it will run behind its own objects. */
export function isOwned({ metadata }: KubeObject): boolean {
  return Boolean(metadata.ownerReferences?.length);
}

/** Whether an update leaves a part of its object as it was, and nothing else is applied with it. */
export function leavesUnchanged<T extends KubeObject>(
  { write: { object, oldObject }, batch }: Context,
  partOf: (object: T) => unknown,
): boolean {
  if (!oldObject || batch.objects.length > 0) return false;
  return isDeepStrictEqual(partOf(object as T), partOf(oldObject as T));
}

/** The part of an object that decides what it selects. */
export function selectingPartOf(object: KubeObject): unknown {
  const selection = selectionOf(object);
  return [selection?.written, selection?.places];
}

const servicesOf = candidatesBy<Service>(labelsOf);

/** What it may select, as far as the server knows without a look-up. */
export function poolFor(context: Context, { of, places }: Pick<Selection, 'of' | 'places'>): Pool {
  if (of === 'pod') return promisedPods(context, places);
  const everywhere = BUILT_IN_SERVICES.filter(({ metadata }) =>
    places.some((place) => place === undefined || place === metadata.namespace),
  );
  const reads = places.map((place) => context.facts.listSoFar(labelledServices, place));
  return poolOf([...reads, { objects: everywhere }], servicesOf);
}

/** Where the labels of `labelsOf` are written. */
export function labelsFieldOf(object: KubeObject): PathSegments {
  return parsePath(`${podTemplateOf(object)?.prefix ?? ''}metadata.labels`);
}
