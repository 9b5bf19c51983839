// What may bring a CRD that neither the cluster nor the files hold.
import { hasSyncOption } from '../../delivery/argocd.ts';
import { isDeployHook } from '../../delivery/hooks.ts';
import type { Context } from '../../engine/rule.ts';
import { crds } from '../../facts/crds.ts';
import { ObjectSet } from '../../facts/object-set.ts';
import { valueAt } from '../../kube/edits.ts';
import { memoized } from '../../kube/indexing.ts';
import { groupOf, kindIdOf, type KubeObject } from '../../kube/object.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { hasUnseenRights } from '../evidence.ts';
import { CREATE, workloadsAllowed } from '../rights.ts';

/** Where Gatekeeper's templates and Crossplane's and kro's definitions name the kind of the CRD made from them. */
const DEFINING_FIELDS = [['crd', 'spec', 'names'], ['names'], ['claimNames'], ['schema']];

/** A controller installs a chart or a package for each of these. */
const PACKAGE =
  /^(HelmRelease|HelmChart|Kustomization)\.(\w+\.toolkit\.fluxcd|helm\.cattle)\.io$|^Application(Set)?\.argoproj\.io$|^Subscription\.operators\.coreos\.com$|\.pkg\.crossplane\.io$/;

const isCustom = ({ apiVersion }: KubeObject): boolean => !isBuiltInGroup(groupOf(apiVersion));

const isPackage = (object: KubeObject): boolean => PACKAGE.test(kindIdOf(object));

function kindsDefinedBy(object: KubeObject): unknown[] {
  return isCustom(object)
    ? DEFINING_FIELDS.flatMap((path) => valueAt(object.spec, ...path, 'kind') ?? [])
    : [];
}

/** Whether a custom resource may bring CRDs. */
export function bringsCrds(object: KubeObject): boolean {
  return isPackage(object) || kindsDefinedBy(object).length > 0;
}

const definedIn = memoized(({ objects }: ObjectSet) => new Set(objects.flatMap(kindsDefinedBy)));

/** Whether a controller will make the write's CRD from another object of the batch. */
export function isDefinedInBatch({ batch, write }: Context): boolean {
  return definedIn(batch).has(write.kind);
}

const installersIn = memoized((batch: ObjectSet) => [
  ...batch.objects.filter(
    (object) =>
      (isPackage(object) && !batch.isBuilt(object)) ||
      (isDeployHook(object) && hasUnseenRights(object, batch)),
  ),
  ...workloadsAllowed(batch, { verbs: CREATE, group: crds.group, resource: crds.resource }),
]);

/** Completes "unless ...", if the write's CRD, or a newer one, may be on its way. */
export function doubtAboutCrd({ batch, object }: Context): string | undefined {
  if (hasSyncOption(object, 'SkipDryRunOnMissingResource=true')) return 'the same sync brings the CRD';
  const installer = installersIn(batch).find((other) => other !== object);
  return installer && `${installer.kind} "${installer.metadata.name}" brings the CRD first`;
}
