import { isLocalConfig } from '../../delivery/marks.ts';
import type { Fault } from '../../engine/finding.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import { IN_FILES, type Write } from '../../delivery/write.ts';
import { apiServices } from '../../facts/api-services.ts';
import { type Crd, crdOfKind, crds } from '../../facts/crds.ts';
import { Unknown } from '../../facts/source.ts';
import { apiVersionOf, versionOf } from '../../kube/object.ts';
import { formatKubeVersion, NEWEST_KNOWN_VERSION } from '../../kube/version.ts';
import {
  bestVersionOf,
  isBuiltInGroup,
  isServedAt,
  KUBERNETES_APIS,
  kubernetesApi,
  versionsOfKind,
} from '../../model/apis/kubernetes-apis.ts';
import { doubtAboutCrd, isDefinedInBatch } from '../../graph/references/crd-installers.ts';
import { correctionOf } from '../../graph/typos.ts';
import { retirementByCrd } from './crd-versions.ts';
import { removedApi } from './removed-api.ts';
import { retirementOf } from './retirement-of.ts';
import { isServedByCrdAlone, servedGroups, type ServedGroups } from './served-groups.ts';

function unserved({ write }: Context, path: string, cause: string, fix: string): Fault {
  return {
    path,
    message: `${cause}, so applying this ${write.apiVersion} ${write.kind} fails with "no matches for kind"`,
    fix,
  };
}

/** As in `app/v1 Deployment`, `rbac/v1 Role` and `core/v1 Service`, but not in `openslo/v1 Service`. */
function isMistakenGroup({ group, kind }: Write): boolean {
  const homes = versionsOfKind(kind).map((api) => api.group.replace(/\..*/, '') || 'core');
  const isMeant = homes.includes(group) || correctionOf(group, homes) !== undefined;
  return isMeant || KUBERNETES_APIS.some((api) => api.group === group);
}

function ofBuiltIn(context: Context, served?: ServedGroups): Fault | Unknown | undefined {
  const { write, versions } = context;
  const { apiVersion, group, kind } = write;
  const { cluster, target } = versions;
  if (cluster === undefined) return undefined;
  const api = kubernetesApi(apiVersion, kind);
  const best = bestVersionOf(kind, cluster);
  if (api && api.since > cluster) {
    const since = formatKubeVersion(api.since);
    const fix = best
      ? `use ${best.apiVersion} until the cluster runs ${since}`
      : `upgrade the cluster to ${since} first`;
    const fault = unserved(
      context,
      'apiVersion',
      `the cluster runs ${formatKubeVersion(cluster)} and this version comes with ${since}`,
      fix,
    );
    // Files that are checked for an upgrade may be meant for after it.
    return {
      ...fault,
      certainty: versions.targetIsExplicit && isServedAt(api, target) ? 'likely' : 'certain',
    };
  }
  const isListed = served?.get(group)?.includes(versionOf(apiVersion));
  if (api) {
    if (!served || isListed || !isServedAt(api, cluster)) return undefined;
    const fix =
      best && best !== api
        ? `use ${best.apiVersion}`
        : `have the API server started with --runtime-config=${apiVersion}=true`;
    return unserved(context, 'apiVersion', `the cluster has ${apiVersion} switched off`, fix);
  }

  const ofGroup = KUBERNETES_APIS.filter((other) => other.group === group && isServedAt(other, cluster));
  // The files of other tools, such as Skaffold and Kustomize, have an apiVersion and a kind too.
  const isForeign = ofGroup.length === 0 || (group === '' && apiVersion !== 'v1');
  if (isForeign && versionsOfKind(kind).length === 0) return undefined;
  if (cluster > NEWEST_KNOWN_VERSION && (!served || isListed)) {
    return new Unknown(
      'cannot-tell',
      `Kubernetes ${formatKubeVersion(cluster)} may serve kinds that this Toerail does not know`,
    );
  }
  if (best) {
    const fault = unserved(context, 'apiVersion', `${apiVersion} has no ${kind}`, `use ${best.apiVersion}`);
    return { ...fault, certainty: isMistakenGroup(write) ? 'certain' : 'likely' };
  }
  const meant = correctionOf(
    kind,
    ofGroup.map((other) => other.kind),
  );
  const fix = meant
    ? `use kind: ${meant}`
    : 'correct the apiVersion or the kind; kubectl api-resources lists what the cluster serves';
  return unserved(context, 'kind', `${apiVersion} has no ${kind}`, fix);
}

function unlessCrdComes(context: Context, fault: Fault): Fault {
  const doubt = doubtAboutCrd(context);
  return doubt ? { ...fault, message: `${fault.message}, unless ${doubt}`, certainty: 'likely' } : fault;
}

function ofCustom(context: Context, all: readonly Crd[], served?: ServedGroups): Fault | undefined {
  const { facts, write } = context;
  const { apiVersion, group, kind } = write;
  if (crdOfKind(all, group, kind)) {
    const byCrd = retirementByCrd(context);
    return byCrd?.stage === 'removed' && isServedByCrdAlone(context)
      ? unlessCrdComes(context, { path: 'apiVersion', message: byCrd.message, fix: byCrd.fix })
      : undefined;
  }
  if (!served || isDefinedInBatch(context)) return undefined;
  // Only its backend knows the kinds of an aggregated API. OpenShift has such groups that hold CRDs too.
  if (facts.get(apiServices, `${versionOf(apiVersion)}.${group}`)?.spec?.service) return undefined;
  const siblings = all.flatMap(({ spec }) => (spec?.group === group ? spec.names.kind : []));
  const meant = correctionOf(kind, siblings);
  const install = `install the CRD of ${kind}.${group} first`;
  const versions = served.get(group);
  if (!versions) {
    const meantGroup = correctionOf(
      group,
      all.flatMap(({ spec }) => (spec?.names.kind === kind ? spec.group : [])),
    );
    const otherGroup = bestVersionOf(kind, context.versions.cluster ?? NEWEST_KNOWN_VERSION)?.group;
    const likely = meantGroup ?? (otherGroup && correctionOf(group, [otherGroup]));
    const fix = likely ? `use the group ${likely}` : meant ? `use kind: ${meant}` : install;
    // Its CRDs may come first, from another folder or by an operator.
    return {
      ...unserved(context, 'apiVersion', `the cluster serves nothing in ${group}`, fix),
      certainty: 'likely',
    };
  }
  if (siblings.length > 0) {
    const cause = `the cluster serves ${group} and has no ${kind} there`;
    if (meant) return unserved(context, 'kind', cause, `use kind: ${meant}`);
    return unlessCrdComes(context, unserved(context, 'kind', cause, install));
  }
  const [first = ''] = versions;
  if (versions.includes(versionOf(apiVersion))) return undefined;
  return unserved(
    context,
    'apiVersion',
    `the cluster serves only other versions of ${group}`,
    `use ${apiVersionOf(group, first)}`,
  );
}

const example = (apiVersion: string): string => `apiVersion: ${apiVersion}
kind: ConfigMap
metadata:
  name: settings
`;

export const unservedKind = defineRule({
  id: 'unserved-kind',
  defaultAction: 'deny',
  summary: 'In files, a version or kind that the cluster does not serve',
  explanation: `No other rule knows \`apps/v2\`, a misspelt kind or a custom resource whose CRD is not installed, so such an object
would pass unjudged. The apply then fails halfway, with "no matches for kind".

The rule runs in \`check\`, once the cluster's version is known. CRDs and APIServices among the files count. It only warns
where the CRD may come first: if the cluster serves nothing of the group, or the files hold a HelmRelease, operator or
the like. Against a hand-written snapshot, only built-in kinds are judged. A version that was removed is left to
\`removed-api\`.`,
  examples: { clusterVersion: '1.34', failing: example('v2'), passing: example('v1') },
  targets: [],
  everyKind: ['CREATE'],
  runsIn: IN_FILES,
  needs: [apiServices, crds],
  *check(context) {
    const { write, facts, batch, versions } = context;
    const { apiVersion, group, name } = write;
    if (versions.cluster === undefined || !name) return;
    if (isLocalConfig(write.object)) return;
    if (batch.find(apiServices, `${versionOf(apiVersion)}.${group}`)) return;
    if (retirementOf(context, context.optionsOf(removedApi))?.stage === 'removed') return;

    if (isBuiltInGroup(group)) {
      // Every cluster serves the stable versions of its release, so those need no fact.
      const isStable = /^v\d+$/.test(versionOf(apiVersion)) && kubernetesApi(apiVersion, write.kind);
      const served = isStable ? undefined : facts.attempt(() => servedGroups(context));
      const result = ofBuiltIn(context, served instanceof Unknown ? undefined : served);
      if (result) yield result;
      return;
    }
    const all = facts.listSoFar(crds);
    const isDefined = crdOfKind(all.objects, group, write.kind) !== undefined;
    if (all.unknown) return isDefined ? undefined : yield all.unknown;
    const fault = ofCustom(context, all.objects, isDefined ? undefined : servedGroups(context));
    if (fault) yield fault;
  },
});
