// A monitor that no Prometheus selects.
import type { Fault } from '../../engine/finding.ts';
import { editOf, type Step } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { crdOfKind, crds } from '../../facts/crds.ts';
import type { Need } from '../../facts/fact.ts';
import { MONITORING, type Prometheus, SCRAPERS } from '../../facts/monitoring.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { Unknown } from '../../facts/source.ts';
import { inSource } from '../../graph/references/sources.ts';
import { asText } from '../../graph/selection/candidates.ts';
import { leavesUnchanged } from '../../graph/selection/selection.ts';
import { kindAndName } from '../../kube/object.ts';
import { isEmptySelector, selects } from '../../kube/selector.ts';
import { labelling, labelsFor, selectorText } from './selector-text.ts';

export const SCRAPER_NEEDS: readonly Need[] = [...SCRAPERS, namespaces, crds];

/** Other operators that read monitors. */
const OTHER_READERS = [
  { group: 'operator.victoriametrics.com', kind: 'VMAgent' },
  { group: 'monitoring.grafana.com', kind: 'MetricsInstance' },
];

/** Why a Prometheus leaves a monitor out. */
interface Omission {
  why: string;
  fix: Step;
  /** The fix is to the monitor alone. */
  isOwn?: boolean;
}

function omissionBy(scraper: Prometheus, { write, object, facts }: Context): Omission | undefined {
  const { metadata, spec } = scraper;
  const field = write.kind === 'PodMonitor' ? 'podMonitor' : 'serviceMonitor';
  const [ofMonitors, ofNamespaces] = [spec?.[`${field}Selector`], spec?.[`${field}NamespaceSelector`]];
  const who = kindAndName(scraper);
  const { namespace = '' } = write;
  const widening = (selector: string): Step =>
    editOf(scraper, { in: ['spec'], set: { [field + selector]: {} } });

  // An empty selector takes everything. An absent one takes no monitor, or no other namespace.
  if (!ofMonitors) return { why: `${who} has no ${field}Selector`, fix: widening('Selector') };
  if (!ofNamespaces && namespace !== metadata.namespace)
    return { why: `${who} reads only its own namespace`, fix: widening('NamespaceSelector') };
  const home = ofNamespaces && !isEmptySelector(ofNamespaces) ? facts.get(namespaces, namespace) : undefined;
  if (ofNamespaces && home && !selects(ofNamespaces, home.metadata.labels)) {
    return {
      why: `${who} reads only namespaces with ${selectorText(ofNamespaces)}`,
      fix:
        labelling(home, ofNamespaces) ??
        `make spec.${field}NamespaceSelector of ${who} select namespace "${namespace}"`,
    };
  }
  const labels = asText(object.metadata.labels);
  if (selects(ofMonitors, labels)) return undefined;
  const wanted = labelsFor(ofMonitors, labels);
  return {
    why: `${who} takes only those with ${selectorText(ofMonitors)}`,
    fix: wanted
      ? { in: ['metadata', 'labels'], set: wanted }
      : `make metadata.labels match ${selectorText(ofMonitors)}`,
    isOwn: true,
  };
}

/** Silent where there is no Prometheus at all: something else reads the monitors, or it is yet to come. */
export function* unloadedMonitor(context: Context): Iterable<Fault | Unknown> {
  const { facts, write } = context;
  if (write.group !== MONITORING || leavesUnchanged(context, ({ metadata }) => metadata.labels)) return;
  const reads = SCRAPERS.map((fact) => facts.listSoFar(fact));
  const omissions: Omission[] = [];
  for (const scraper of reads.flatMap(({ objects }) => objects)) {
    const omission = omissionBy(scraper, context);
    if (!omission) return;
    omissions.push(omission);
  }
  const unknown = reads.find((read) => read.unknown)?.unknown;
  if (unknown) return yield unknown;
  const nearest = omissions.find(({ isOwn }) => isOwn) ?? omissions[0];
  if (!nearest) return;
  const reader = OTHER_READERS.find(({ group, kind }) =>
    crdOfKind(facts.listSoFar(crds).objects, group, kind),
  );
  if (reader) return yield new Unknown('cannot-tell', `no Prometheus selects it, but a ${reader.kind} may`);
  yield {
    path: nearest.isOwn ? 'metadata.labels' : 'metadata.namespace',
    message: `no Prometheus selects this ${write.kind} (${nearest.why}), so none will scrape its targets`,
    fix: nearest.isOwn ? inSource(context, [nearest.fix]) : nearest.fix,
    // A collector that is no custom resource may read it.
    certainty: 'likely',
    // Kustomize puts a Prometheus after its PodMonitors, and before its ServiceMonitors.
    secondLook: write.kind === 'PodMonitor',
    cause: nearest.isOwn ? undefined : nearest.why,
  };
}
