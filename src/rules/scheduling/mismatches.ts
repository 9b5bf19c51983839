// Each reason why a node cannot take a pod, with the change to the pod that would end it.
import { Command, command } from '../../engine/command.ts';
import { setField, type Step } from '../../engine/fix.ts';
import type { Node } from '../../facts/nodes.ts';
import type { PathSegments } from '../../kube/field-path.ts';
import { own } from '../../kube/object.ts';
import type { Requirement } from '../../kube/selector.ts';
import { specPath } from '../../model/pod/effective-pod.ts';
import type { PodTemplate } from '../../kube/workload.ts';
import { editsBetween, isTypo } from '../../graph/typos.ts';
import {
  amountOn,
  type Constraints,
  describeRequirement,
  describeTaint,
  HOSTNAME,
  labelOf,
  lackedResources,
  lackedTopologies,
  meets,
  NODE_NAME,
  REQUIRED,
  someTermHolds,
  type Topology,
  untolerated,
} from '../../model/scheduling/constraints.ts';
import { describeAmount, fitting, pathOfRequest, renaming } from './size-fix.ts';

export interface Mismatch {
  /** What the pod asks, such as `nodeSelector disk=ssd`. Nodes that fail the same one are counted together. */
  condition: string;
  path: PathSegments;
  /** What this node has instead. */
  has?: string;
  /** How far the change would go against what the author meant. */
  cost: number;
  steps(): Step[];
  /** A change to the node instead. */
  command?: Command;
  /** The node has none of a device, which its plugin may yet register. */
  lacksDevice?: boolean;
}

/** A typo is mended most readily, and a node that the author did not select is taken last. */
const COSTS = { typo: 0.5, size: 1, taint: 2, topology: 2, label: 4 };
const LONGEST_LABEL = 63;

const lastPartOf = (key: string): string => key.slice(key.lastIndexOf('/') + 1);
const RENAMED = new Map([['node-role.kubernetes.io/master', 'node-role.kubernetes.io/control-plane']]);

/** The key of a node's that was probably meant: a typo away, under another prefix, or the newer name. */
function keyMeant(wrong: string, { metadata }: Node): string | undefined {
  return Object.keys(metadata.labels ?? {}).find(
    (key) => key === RENAMED.get(wrong) || lastPartOf(key) === lastPartOf(wrong) || isTypo(key, wrong),
  );
}

interface Correction {
  /** The nearest requirement that the node meets. Without one, the requirement has to go. */
  to?: Requirement;
  cost: number;
}

function correctionFor(requirement: Requirement, node: Node): Correction {
  const { key, operator, values } = requirement;
  const value = labelOf(node, key);
  if (value === undefined) {
    const meant = keyMeant(key, node);
    const to = meant === undefined ? undefined : { ...requirement, key: meant };
    return to && meets(node, to) ? { to, cost: COSTS.typo } : { cost: COSTS.label + 1 };
  }
  if (operator !== 'In') return { cost: COSTS.label + 1 };
  const wanted = (values ?? []).map((text) => String(text).slice(0, LONGEST_LABEL));
  const edits = wanted.reduce((least, text) => Math.min(least, editsBetween(text, value)), LONGEST_LABEL);
  const cost = wanted.some((text) => isTypo(text, value))
    ? COSTS.typo
    : COSTS.label + edits / (LONGEST_LABEL + 1);
  return { to: { key, operator, values: [value] }, cost };
}

function labelling(node: Node, { key, operator, values }: Requirement): Command | undefined {
  if (key === NODE_NAME || labelOf(node, key) !== undefined || !/^(In|Exists)$/.test(operator))
    return undefined;
  return command`kubectl label node ${node.metadata.name} ${`${key}=${values?.[0] ?? ''}`}`;
}

function selectorMismatch(
  { pod }: Constraints,
  written: PodTemplate,
  requirement: Requirement,
  node: Node,
): Mismatch {
  const { key, values } = requirement;
  const { to, cost } = correctionFor(requirement, node);
  const at = (...path: string[]): PathSegments => specPath(pod, undefined, ...path);
  if (key === NODE_NAME) {
    const steps = (): Step[] => [setField(at('nodeName'), node.metadata.name)];
    return {
      condition: `nodeName ${values?.[0]}`,
      path: at('nodeName'),
      cost,
      steps,
    };
  }
  const onNode = labelling(node, requirement);
  if (own(written.spec.nodeSelector, key) === undefined) {
    const condition = `the selector ${describeRequirement(requirement)} of RuntimeClass "${pod.spec.runtimeClassName}"`;
    const path = at('runtimeClassName');
    return { condition, path, cost: COSTS.label, steps: () => [{ remove: path }], command: onNode };
  }
  return {
    condition: `nodeSelector ${describeRequirement(requirement)}`,
    path: at('nodeSelector', key),
    has: to && describeRequirement(to),
    cost,
    steps: () => [
      ...(to?.key === key ? [] : [{ remove: at('nodeSelector', key) }]),
      ...(to ? [setField(at('nodeSelector', to.key), to.values?.[0])] : []),
    ],
    command: onNode,
  };
}

/** By the term that the node comes nearest to. */
function affinityMismatch({ pod, terms = [] }: Constraints, node: Node): Mismatch {
  const required = specPath(pod, undefined, 'affinity', 'nodeAffinity', REQUIRED);
  const attempts = terms.map((term, index) => {
    const unmet = term.filter((requirement) => !meets(node, requirement));
    const corrections = new Map(unmet.map((requirement) => [requirement, correctionFor(requirement, node)]));
    const cost =
      term.length === 0 ? Infinity : [...corrections.values()].reduce((sum, each) => sum + each.cost, 0);
    return { term, index, unmet, corrections, cost };
  });
  const [best] = attempts
    .filter(({ cost }) => cost < Infinity)
    .sort((first, second) => first.cost - second.cost);
  const [first] = best?.unmet ?? [];
  if (!best || !first) {
    return {
      condition: 'a node affinity with only empty terms',
      path: required,
      cost: COSTS.label,
      steps: () => [{ remove: required }],
    };
  }
  const path = [...required, 'nodeSelectorTerms', best.index];
  const nearest = best.corrections.get(first)?.to;
  const steps = (): Step[] => {
    const mended = best.term.flatMap(
      (requirement) => (best.corrections.get(requirement) ?? { to: requirement }).to ?? [],
    );
    if (mended.length === 0) return [{ remove: required }];
    return (['matchExpressions', 'matchFields'] as const).flatMap((list) => {
      const isListed = ({ key }: Requirement): boolean => (key === NODE_NAME) === (list === 'matchFields');
      return best.unmet.some(isListed) ? [setField([...path, list], mended.filter(isListed))] : [];
    });
  };
  return {
    condition: `the required node affinity ${describeRequirement(first)}`,
    path,
    has: nearest && describeRequirement(nearest),
    cost: best.cost,
    steps,
    command: best.unmet.length === 1 ? labelling(node, first) : undefined,
  };
}

function topologyMismatch(topology: Topology, node: Node): Mismatch {
  const { key, path, spread } = topology;
  const meant = keyMeant(key, node);
  return {
    condition: `the required ${spread ? 'spread' : 'pod affinity'} over the missing label ${key}`,
    path: [...path, 'topologyKey'],
    has: meant,
    cost: meant ? COSTS.typo : COSTS.topology,
    steps: () =>
      spread && !meant ? softening(topology) : [setField([...path, 'topologyKey'], meant ?? HOSTNAME)],
  };
}

/** Turns a required spread into a preferred one. */
export function softening({ path, spread }: Topology): Step[] {
  return [
    setField([...path, 'whenUnsatisfiable'], 'ScheduleAnyway'),
    ...(spread?.minDomains ? [{ remove: [...path, 'minDomains'] }] : []),
  ];
}

function taintMismatches(constraints: Constraints, written: PodTemplate, node: Node): Mismatch[] {
  const taints = untolerated(constraints, node.spec?.taints);
  if (taints.length === 0) return [];
  const added = taints.map(({ key, value, effect }) =>
    value ? { key, value, effect } : { key, operator: 'Exists', effect },
  );
  const spec = specPath(constraints.pod, undefined);
  return [
    {
      condition: `the untolerated taint ${taints.map(describeTaint).join(' with ')}`,
      path: [...spec, 'tolerations'],
      cost: COSTS.taint * taints.length,
      steps: () => [
        { in: [...spec, 'tolerations'], append: added, length: written.spec.tolerations?.length ?? 0 },
      ],
    },
  ];
}

function sizeMismatch({ pod, requests }: Constraints, resource: string, node: Node): Mismatch {
  const [asked = 0, room] = [requests.get(resource), amountOn(node, resource)];
  const mismatch = {
    condition: `the request for ${describeAmount(resource, asked)} ${resource}`,
    path: pathOfRequest(pod, resource),
    steps: () => fitting(pod, resource, room),
  };
  if (room > 0)
    return {
      ...mismatch,
      has: `only ${describeAmount(resource, room)} ${resource} for pods`,
      cost: COSTS.size + 1 - room / asked,
    };
  const meant = Object.keys(node.status?.allocatable ?? {}).find(
    (name) => isTypo(name, resource) && amountOn(node, name) >= asked,
  );
  return meant
    ? { ...mismatch, has: meant, cost: COSTS.typo, steps: () => renaming(pod, resource, meant) }
    : { ...mismatch, cost: COSTS.label, lacksDevice: true };
}

/** In the order in which they are reported. `written` is the pod's template, which fixes edit. */
export function mismatchesOf(constraints: Constraints, written: PodTemplate, node: Node): Mismatch[] {
  const holds = (requirement: Requirement): boolean => meets(node, requirement);
  return [
    ...constraints.selector
      .filter((requirement) => !holds(requirement))
      .map((unmet) => selectorMismatch(constraints, written, unmet, node)),
    ...(someTermHolds(constraints.terms, holds) ? [] : [affinityMismatch(constraints, node)]),
    ...taintMismatches(constraints, written, node),
    ...lackedTopologies(constraints, node).map((topology) => topologyMismatch(topology, node)),
    ...lackedResources(constraints, node).map((resource) => sizeMismatch(constraints, resource, node)),
  ];
}
