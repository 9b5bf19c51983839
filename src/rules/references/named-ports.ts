// A port that a Service or a monitor names, and that nothing which it selects has.
import { isDeepStrictEqual } from 'node:util';
import type { Fault } from '../../engine/finding.ts';
import { editOf, setField, type Step } from '../../engine/fix.ts';
import type { Context, Target } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import { Unknown } from '../../facts/source.ts';
import { isTypo, bestGuessFor, correctionOf } from '../../graph/typos.ts';
import { inSource } from '../../graph/references/sources.ts';
import {
  formerSelectable,
  isSelectable,
  knownSelectorsOver,
  othersSelected,
} from '../../graph/selection/backwards.ts';
import { selected } from '../../graph/selection/candidates.ts';
import {
  INJECTED_PORT_NEEDS,
  isProxysPort,
  possibleInjector,
  sidecarRequest,
} from '../../graph/selection/injected-ports.ts';
import { MOST_SELECTED, otherPods } from '../../graph/selection/pods.ts';
import {
  hasPort,
  type NamedPort,
  type Port,
  portsAskedBy,
  portsFieldOf,
  portsOf,
} from '../../graph/selection/ports.ts';
import {
  isOwned,
  labelsOf,
  leavesUnchanged,
  poolFor,
  selectingPartOf,
  type Selection,
  SELECTION_NEEDS,
  selectionOf,
  targetsOf,
  WITH_PORTS,
} from '../../graph/selection/selection.ts';
import { formatPath } from '../../kube/field-path.ts';
import { kindAndName, type KubeObject, nameOf } from '../../kube/object.ts';
import { selects } from '../../kube/selector.ts';
import { someOf, unless } from '../../util/phrases.ts';

export const PORT_NEEDS: readonly Need[] = [
  ...SELECTION_NEEDS,
  ...INJECTED_PORT_NEEDS,
  ...WITH_PORTS.map(({ fact }) => fact),
];

export const PORT_TARGETS: readonly Target[] = targetsOf(WITH_PORTS);

const namesOf = (ports: readonly Port[]): string[] => [...new Set(ports.flatMap(({ name }) => name || []))];

function isMisspeltOn({ name }: NamedPort, holders: readonly KubeObject[]): boolean {
  const names = namesOf(holders.flatMap(portsOf));
  return names.includes(name) || correctionOf(name, names) !== undefined;
}

function fixFor(owner: KubeObject, asked: NamedPort, holders: readonly KubeObject[], judged = owner): Step[] {
  const own = (step: Step): Step => editOf(owner, step, judged);
  const { at, field, name, protocol } = asked;
  const [holder, all] = [nameOf(holders[0] as KubeObject), holders.flatMap(portsOf)];
  const namesake = all.find((port) => port.name === name);
  if (namesake)
    return [
      own(setField([...at, 'protocol'], namesake.protocol)),
      { or: `set protocol: ${protocol} on that port of ${holder}` },
    ];

  // A port that the object asks for elsewhere is there for something else.
  const taken = new Set(portsAskedBy(owner).map((other) => other.name));
  const isFree = ({ name: its = '' }: Port): boolean => !taken.has(its) || isTypo(name, its);
  const ports = all.filter((port) => port.protocol === (protocol ?? port.protocol) && isFree(port));
  const likeliest = bestGuessFor(name, namesOf(ports));
  const meant =
    ports.find(({ number, target }) => `${number}` === name || `${target}` === name) ??
    ports.find((port) => ports.length === 1 || (port.name !== undefined && port.name === likeliest));
  const value = meant?.name || (field === 'targetPort' && meant?.number);
  if (value) return [own(setField([...at, field], value))];
  if (meant && /^\d+$/.test(name))
    return [`name port ${meant.number} of ${holder} "metrics"`, own(setField([...at, field], 'metrics'))];
  if (meant) return [`name port ${meant.number} of ${holder} "${name}"`];
  const declare = `add a port named "${name}" to ${holder}`;
  return ports.length === 0
    ? [declare, { or: own({ remove: at }) }]
    : [own(`in ${formatPath(at)}, set ${field} to a port that ${holder} has`), { or: declare }];
}

function lackOf({ name, protocol }: NamedPort, holders: readonly KubeObject[]): string {
  const names = namesOf(holders.flatMap(portsOf));
  const lack = names.includes(name)
    ? `no ${protocol} port named "${name}"`
    : `no port named "${name}"${names.length > 0 ? ` (only ${someOf(names, 5)})` : ''}`;
  return `${someOf(holders.map(nameOf), 2)} ${holders.length > 1 ? 'have' : 'has'} ${lack}`;
}

/** For a Service or a monitor. */
export function portFaults(context: Context): Iterable<Fault | Unknown> {
  const { object } = context;
  const selection = selectionOf(object, WITH_PORTS);
  const asked = selection ? portsAskedBy(object) : [];
  if (!selection || asked.length === 0 || isOwned(object)) return [];
  if (leavesUnchanged(context, (one) => [selectingPartOf(one), portsAskedBy(one)])) return [];

  const known = selected(poolFor(context, selection), selection.selector, MOST_SELECTED).map(
    (one) => one.object,
  );
  const lacking = asked.filter((port) => !known.some((candidate) => hasPort(candidate, port)));
  if (lacking.length === 0 || known.length === MOST_SELECTED) return [];
  const check = (): Iterable<Fault | Unknown> => lackingPortFaults(context, selection, lacking, known);
  return known.length > 0 ? check() : context.unlessTooSoon(check);
}

function* lackingPortFaults(
  context: Context,
  selection: Selection,
  lacking: readonly NamedPort[],
  known: readonly KubeObject[],
): Iterable<Fault | Unknown> {
  const { of, places, selector, owner } = selection;
  const others = of === 'pod' ? otherPods(context, places, selector) : undefined;
  const running = others?.found.map((pod) => pod.object) ?? [];
  // What every cluster has is known by its labels alone.
  const promised = known.filter(({ spec }) => spec);
  const holders = promised.length > 0 ? promised : running;
  const unknown = poolFor(context, selection).unknown ?? others?.pool.unknown;
  const [first] = holders;
  if (!first || unknown?.cause === 'unread-input') return yield* unknown ? [unknown] : [];

  for (const port of lacking) {
    if (running.some((pod) => hasPort(pod, port))) continue;
    if (promised.some((workload) => isProxysPort(context, workload, port.name))) continue;
    const isMisspelt = isMisspeltOn(port, holders);
    const mayBeInjected = !isMisspelt && of === 'pod' && running.length === 0;
    const request =
      mayBeInjected && promised.map((workload) => sidecarRequest(context, workload)).find(Boolean);
    if (request) {
      yield new Unknown(
        'may-be-supplied',
        `no container has the port "${port.name}", but the sidecar that ${request} asks for may`,
      );
      continue;
    }
    const injector = mayBeInjected ? possibleInjector(context, first) : undefined;
    const doubt = unknown ? 'it selects more in the cluster' : injector && `it is added by ${injector}`;
    yield {
      path: formatPath([...port.at, port.field]),
      message: `${lackOf(port, holders)}, so ${port.consequence}${unless(doubt)}`,
      fix: inSource(context, fixFor(owner, port, holders)),
      certainty: doubt ? 'likely' : 'pending',
      // A change that adds a port to both reaches the Service first.
      secondLook: !isMisspelt && (context.write.oldObject !== undefined || injector !== undefined),
      identity: `port ${port.name} ${port.protocol}`,
    };
  }
}

/** For a workload or a Service that arrives after what names its port. */
export function* awaitedPortFaults(context: Context): Iterable<Fault> {
  const { object } = context;
  if (!isSelectable(object)) return;
  const old = formerSelectable(context);
  const labels = labelsOf(object);
  if (old && isDeepStrictEqual([labels, portsOf(object)], [labelsOf(old), portsOf(old)])) return;

  for (const selection of knownSelectorsOver(context, WITH_PORTS)) {
    const { owner, of, selector } = selection;
    if (!selects(selector, labels)) continue;
    const wasSelected = old !== undefined && selects(selector, labelsOf(old));
    for (const port of portsAskedBy(owner).filter((one) => !hasPort(object, one))) {
      const isMisspelt = isMisspeltOn(port, [object]);
      // An update answers only for a typo that it brings. A port that it takes away is for `breaks-dependents`.
      if (wasSelected && (!isMisspelt || isMisspeltOn(port, [old]))) continue;
      const mayBeInjected = (): unknown =>
        sidecarRequest(context, object) ?? possibleInjector(context, object);
      if (isProxysPort(context, object, port.name) || (of === 'pod' && !isMisspelt && mayBeInjected()))
        continue;
      if (othersSelected(context, selection).others.some((other) => hasPort(other, port))) continue;
      yield {
        path: portsFieldOf(object),
        message: `${lackOf(port, [object])}, which ${kindAndName(owner, object.metadata.namespace)} names, so ${port.consequence}`,
        fix: inSource(context, fixFor(owner, port, [object], object)),
        // The port may be meant for another workload, and the mistake is not this one's.
        certainty: 'likely',
      };
    }
  }
}
