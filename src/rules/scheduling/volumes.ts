// Volumes that limit where a pod can run: those that one pod or node holds alone, and those that only some nodes reach.
import type { Context } from '../../engine/rule.ts';
import {
  BUILT_IN_DISKS,
  type Claim,
  csiDrivers,
  detailedClaims,
  storageClasses,
  type Volume,
  volumes,
} from '../../facts/claims.ts';
import type { Need } from '../../facts/fact.ts';
import { Unknown } from '../../facts/source.ts';
import type { PathSegments } from '../../kube/field-path.ts';
import { isMadeByHand, storageClassOf } from '../../graph/references/claim-class.ts';
import type { Requirement } from '../../kube/selector.ts';
import { type EffectivePod, isMounted, specPath } from '../../model/pod/effective-pod.ts';
import {
  type Constraints,
  describeRequirement,
  HOSTNAME,
  labelOf,
  meets,
  PREFERRED,
  REQUIRED,
  requirementsOf,
  someTermHolds,
} from '../../model/scheduling/constraints.ts';
import { keysOnNodes } from './node-autoscalers.ts';
import { fittingNodes, someNodeFits } from './node-groups.ts';
import type { Placement } from './placement.ts';
import type { Fault } from '../../engine/finding.ts';
import { formatPath } from '../../kube/field-path.ts';
import { withName } from '../../kube/indexing.ts';
import { claimTemplatesOf, lastClaimOf } from '../../model/resources/claim-templates.ts';
import { selectsSiblings } from './replica-limits.ts';

export const ATTACHMENT_NEEDS: readonly Need[] = [storageClasses, volumes, csiDrivers];

interface Mounted {
  claim: Claim;
  path: PathSegments;
}

const ZONE = 'topology.kubernetes.io/zone';

/** Drivers whose disks are attached to one node at a time and stay in their zone. */
const ZONAL_DISKS =
  /^(ebs\.csi\.|pd\.csi\.|disk\.csi\.|cinder\.csi\.|blockvolume\.csi\.|diskplugin\.csi\.|kubernetes\.io\/(aws-ebs|gce-pd|azure-disk|cinder)$)/;
const OTHER_DISKS =
  /(^|\.)rbd\.csi\.ceph\.com$|^(driver\.longhorn\.io|csi\.vsphere\.vmware\.com|csi\.hetzner\.cloud|dobs\.csi\.digitalocean\.com|kubernetes\.io\/(rbd|vsphere-volume))$/;
/** Their volumes are part of one node, to which the scheduler sends every pod that uses them. */
const NODE_LOCAL = /(^|[./-])(local|localpv|hostpath|lvm|topolvm|zfs)([./-]|$)/i;

/** The claims that all of a workload's pods share and that allow only this mode. One that is absent is another rule's. */
export function claimsInMode(
  mode: 'ReadWriteOnce' | 'ReadWriteOncePod',
  pod: EffectivePod,
  { facts, write }: Context,
): Mounted[] {
  const mounted: Mounted[] = [];
  for (const { spec, origin, index } of pod.volumes) {
    const name = origin === 'template' && spec.persistentVolumeClaim?.claimName;
    // The scheduler counts every claim, but only one that a container uses is attached.
    if (!name || (mode === 'ReadWriteOnce' && !isMounted(pod, spec.name))) continue;
    const applied = facts.get(detailedClaims, name, write.namespace);
    const modes = applied?.spec?.accessModes;
    if (!applied || !modes?.length || modes.some((other) => other !== mode)) continue;
    // Only the stored claim shows the volume that it is bound to.
    const stored = facts.attempt(() => facts.stored(detailedClaims, name, write.namespace));
    const claim = stored instanceof Unknown ? applied : (stored ?? applied);
    mounted.push({ claim, path: specPath(pod, undefined, 'volumes', index) });
  }
  return mounted;
}

function driverOf({ spec }: Volume): string | undefined {
  return (
    spec?.csi?.driver ?? Object.keys(spec ?? {}).flatMap((source) => BUILT_IN_DISKS.get(source) ?? [])[0]
  );
}

function attaches(driver: string, { facts }: Context): boolean {
  if (NODE_LOCAL.test(driver)) return false;
  const declared = facts.get(csiDrivers, driver);
  return declared
    ? declared.spec?.attachRequired !== false
    : ZONAL_DISKS.test(driver) || OTHER_DISKS.test(driver);
}

/** A pod affinity to its own siblings is the usual way to keep them on the volume's node. */
function staysTogether(pod: EffectivePod, context: Context): boolean {
  const { [REQUIRED]: required, [PREFERRED]: preferred } = pod.spec.affinity?.podAffinity ?? {};
  return (
    (required ?? []).some(({ topologyKey }) => topologyKey === HOSTNAME) ||
    (preferred ?? []).some(
      ({ podAffinityTerm: term }) => term.topologyKey === HOSTNAME && selectsSiblings(term, pod, context),
    )
  );
}

function reachOf(volume: Volume | undefined): Requirement[][] | undefined {
  return volume?.spec?.nodeAffinity?.required?.nodeSelectorTerms?.map(requirementsOf);
}

/** What a pod asks of a node once it has to reach the volume too. */
function within(constraints: Constraints, volume: Volume | undefined): Constraints {
  const terms = reachOf(volume)?.flatMap((near) =>
    (constraints.terms ?? [[]]).map((term) => [...term, ...near]),
  );
  return { ...constraints, terms: terms ?? constraints.terms };
}

/** Whether two nodes that can take the pod can also reach the volume. */
function hasTwoNodes({ constraints, nodes }: Placement, driver: string, volume?: Volume): boolean {
  const isZonal = !reachOf(volume) && ZONAL_DISKS.test(driver);
  // It holds for every node, and has them grouped by zone.
  const byZone = { key: ZONE, operator: 'NotIn', values: [] };
  const narrowed: Constraints = {
    ...within(constraints, volume),
    selector: isZonal ? [...constraints.selector, byZone] : constraints.selector,
  };
  const zones = new Set<string | undefined>();
  for (const group of fittingNodes(narrowed, nodes)) {
    const zone = isZonal ? labelOf(group[0], ZONE) : undefined;
    if (group.length > 1 || zones.has(zone)) return true;
    zones.add(zone);
  }
  return false;
}

/** The driver that attaches a ReadWriteOnce claim to one node, if a second pod may well land on another. */
export function exclusiveDriverOf(claim: Claim, placement: Placement, context: Context): string | undefined {
  const { facts } = context;
  const isExclusive = (driver: string, volume?: Volume): boolean =>
    attaches(driver, context) && hasTwoNodes(placement, driver, volume);
  if (staysTogether(placement.constraints.pod, context)) return undefined;
  const provisioner = storageClassOf(claim, facts)?.provisioner;
  const isStatic = isMadeByHand(provisioner);
  // The class clears most claims with no look-up of their volume.
  if (provisioner && !isStatic && !isExclusive(provisioner)) return undefined;

  const volume = claim.spec?.volumeName ? facts.get(volumes, claim.spec.volumeName) : undefined;
  if (!volume) return isStatic ? undefined : provisioner;
  // The attach controller goes by the volume's modes, which may be wider than the claim's.
  if (volume.spec?.accessModes?.some((mode) => mode.endsWith('Many'))) return undefined;
  const driver = driverOf(volume);
  return driver && isExclusive(driver, volume) ? driver : undefined;
}

/** The volumes of which a pod's claim has one, or will get one. */
export interface ClaimVolumes {
  path: PathSegments;
  claim: string;
  among: readonly Volume[];
}

function volumesFor(
  name: string,
  template: Claim['spec'],
  { constraints }: Placement,
  context: Context,
): Volume[] {
  const { facts, write } = context;
  const applied = template
    ? withName(facts.list(detailedClaims, write.namespace), name)?.[0]
    : facts.get(detailedClaims, name, write.namespace);
  const className = (applied?.spec ?? template)?.storageClassName;
  const isStatic =
    typeof className === 'string' &&
    isMadeByHand(className ? facts.get(storageClasses, className)?.provisioner : undefined);
  // A driver puts its volume where some node is, so only a pod that selects nodes can miss it. That saves a look-up.
  if (
    !isStatic &&
    !constraints.terms &&
    constraints.selector.every(({ key }) => key.endsWith('kubernetes.io/os'))
  )
    return [];
  const stored = applied && facts.stored(detailedClaims, name, write.namespace);
  const bound = stored?.spec?.volumeName ?? applied?.spec?.volumeName;
  if (bound) return [facts.get(volumes, bound) ?? []].flat();
  if (!isStatic) return [];
  return facts
    .list(volumes)
    .filter(({ spec }) =>
      spec?.claimRef
        ? spec.claimRef.name === name && spec.claimRef.namespace === write.namespace
        : (spec?.storageClassName ?? '') === className,
    );
}

export function volumesOfClaims(placement: Placement, replicas: number, context: Context): ClaimVolumes[] {
  const { pod } = placement.constraints;
  const choices: ClaimVolumes[] = [];
  const add = (path: PathSegments, claim: string, template?: Claim['spec']): unknown =>
    choices.push({ path, claim, among: volumesFor(claim, template, placement, context) });
  for (const { spec, index } of pod.volumes) {
    const claim = spec.persistentVolumeClaim?.claimName;
    if (claim) add(specPath(pod, undefined, 'volumes', index), claim);
  }
  for (const template of claimTemplatesOf(context.object, pod)) {
    if (template.isKept) add(template.path, lastClaimOf(context.object, template, replicas), template.spec);
  }
  return choices;
}

function isOutOfReach(volume: Volume, { constraints, nodes }: Placement): boolean {
  // A label that no node has yet is one that a storage driver sets as it starts.
  const hasKnownLabels = reachOf(volume)
    ?.flat()
    .every(({ key }) => key === HOSTNAME || keysOnNodes(nodes).has(key));
  return hasKnownLabels === true && !someNodeFits(within(constraints, volume), nodes);
}

export function volumeReachFault(choices: readonly ClaimVolumes[], placement: Placement): Fault | undefined {
  const choice = choices.find(
    ({ among }) => among.length > 0 && among.every((one) => isOutOfReach(one, placement)),
  );
  const [volume] = choice?.among ?? [];
  if (!choice || !volume) return undefined;
  const reach = reachOf(volume) ?? [];
  const place = reach.map((term) => term.map(describeRequirement).join(' and ')).join(' or ');
  const isThere = placement.nodes.some((node) =>
    someTermHolds(reach, (requirement) => meets(node, requirement)),
  );
  const [[fitting] = []] = fittingNodes(placement.constraints, placement.nodes);
  const key = reach[0]?.[0]?.key ?? HOSTNAME;
  const value = fitting && labelOf(fitting, key);
  const name = `PersistentVolume "${volume.metadata.name}"`;
  return {
    path: formatPath(choice.path),
    message:
      `${name} of claim "${choice.claim}" needs a node with ${place}, and ` +
      `${isThere ? 'no such node can take the pod' : 'there is none'}, so the pod will stay Pending`,
    fix: isThere
      ? [
          `give the pod selectors, tolerations and requests that fit a node with ${place}`,
          { or: 'move the data to a new claim' },
        ]
      : [
          `make a new PersistentVolume and claim, with the nodeAffinity of the node that holds its data${value ? `, such as ${key}=${value}` : ''}`,
          { or: `add a node with ${place}` },
        ],
    // A node that has left may come back, and another volume may be made.
    certainty: 'likely',
    identity: `reach of ${choice.claim}`,
  };
}
