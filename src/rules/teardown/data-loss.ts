import { SYNC_OPTIONS } from '../../delivery/argocd.ts';
import { helmReleaseIdOf } from '../../delivery/helm.ts';
import { CONFIRM_DELETE, isDeleteConfirmed, isKeptByHelm, RESOURCE_POLICY } from '../../delivery/marks.ts';
import { isPrunedByGitOps } from '../../delivery/together.ts';
import { advising, command } from '../../engine/command.ts';
import type { Fault } from '../../engine/finding.ts';
import { setField } from '../../engine/fix.ts';
import { asTarget, type Context, defineRule } from '../../engine/rule.ts';
import { claims, reclaimedVolumes } from '../../facts/claims.ts';
import { crds } from '../../facts/crds.ts';
import { CUSTOM_RESOURCES, customResources } from '../../facts/custom-resources.ts';
import type { Fact } from '../../facts/fact.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { services } from '../../facts/services.ts';
import { cronJobs, daemonSets, deployments, statefulSets } from '../../facts/workloads.ts';
import { childOf } from '../../kube/edits.ts';
import { type Field, fieldsAt, formatPath } from '../../kube/field-path.ts';
import { specOf } from '../../kube/kinds.ts';
import { kindAndName, type KubeObject } from '../../kube/object.ts';
import { namespaceFlag } from '../../model/kubectl.ts';
import { someOf } from '../../util/phrases.ts';
import { deleteOf, isUnguarded } from './guard.ts';

const stateful = (mounted: string): string => `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17", volumeMounts: [{name: ${mounted}, mountPath: /var/lib/postgresql}]}]
      volumes: [{name: scratch, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`;

/** Where programs keep what they can do without. */
const SCRATCH = /(^|\/)(tmp|temp|run|cache|logs?|shm|etc|conf|config|bin)(\/|$)/;
const CONTENTS = [claims, services, deployments, statefulSets, daemonSets, cronJobs] as readonly Fact[];

export const dataLoss = defineRule({
  id: 'data-loss',
  defaultAction: 'deny',
  summary: 'A Helm upgrade that deletes data',
  explanation: `Helm deletes whatever a new revision no longer holds, and reports success. A renamed claim is such a delete too.
A rollback restores no data. The release gate refuses an upgrade that would delete:

- a bound claim, unless its volume's reclaim policy is \`Retain\`
- a CRD that has objects which are to stay
- a namespace that holds claims, Services or workloads from outside the release

An object with \`helm.sh/resource-policy: keep\` is not deleted, and passes. If the loss is meant, annotate the stored
object with \`toerail/confirm-delete: "true"\`. An uninstall is meant. A rollback, or a prune by Argo CD or Flux, only
gets a warning.

The rule also warns of a claim template that no container mounts while an \`emptyDir\` is mounted for data.`,
  examples: { failing: stateful('scratch'), passing: stateful('data') },
  targets: [...[claims, crds, namespaces].map(deleteOf), asTarget(statefulSets)],
  judgesRemovals: true,
  needs: [reclaimedVolumes, crds, namespaces, CUSTOM_RESOURCES, ...CONTENTS],
  *check(context) {
    const { write, object } = context;
    if (write.operation !== 'DELETE') return yield* unmountedTemplates(object);
    // crd-in-use speaks of a CRD that is pruned.
    const isPruned = isPrunedByGitOps(context) && write.kind !== crds.kind;
    const loss = (write.release ?? isPruned) && !isUnguarded(object) && lossOf(context);
    if (!loss) return;
    const target = command`${write.kind.toLowerCase()} ${write.name} ${namespaceFlag(write.namespace)}`;
    const confirming = {
      or: command`kubectl annotate ${target} ${CONFIRM_DELETE}=true`,
      if: 'the loss is meant',
    };
    const keeping = advising(
      'leave it in the cluster, outside the release',
      command`kubectl annotate ${target} ${RESOURCE_POLICY}=keep`,
    );
    yield {
      path: '',
      message: `deleting it destroys ${loss}`,
      fix: write.release
        ? [`keep the ${write.kind} in the chart, under this name`, { or: keeping }, confirming]
        : `restore the data from a backup, and mark such objects with ${context.argocd ? `${SYNC_OPTIONS}: Prune=false` : 'the label that turns pruning off'}`,
      harmOfDenial: write.release ? undefined : 'a refused prune would stop every later sync',
    };
  },
});

/** Completes "deleting it destroys ...". It goes by what the cluster holds now. */
function lossOf({ write, object, facts, batch }: Context): string | undefined {
  const ofRelease = (other: KubeObject): boolean =>
    helmReleaseIdOf(other) !== undefined && helmReleaseIdOf(other) === helmReleaseIdOf(object);
  const naming = (objects: readonly KubeObject[]): string | undefined =>
    objects.length > 0 ? someOf(objects.map((one) => kindAndName(one, write.name))) : undefined;
  const stored = <T extends KubeObject>(fact: Fact<T>): T | undefined => {
    const found = facts.get(fact, write.name, write.namespace);
    return found && !isKeptByHelm(found) && !isDeleteConfirmed(found) ? found : undefined;
  };

  if (write.kind === claims.kind) {
    const name = stored(claims)?.spec?.volumeName;
    const policy = name && facts.get(reclaimedVolumes, name)?.spec?.persistentVolumeReclaimPolicy;
    return policy && policy !== 'Retain'
      ? `the data on its volume "${name}", whose reclaim policy is ${policy}`
      : undefined;
  }
  if (write.kind === crds.kind) {
    const crd = stored(crds);
    return naming(
      crd ? facts.list(customResources(crd)).filter((one) => !ofRelease(one) || batch.whole(one)) : [],
    );
  }
  // A prune takes the application's own objects with it, and nothing tells those from others'.
  const kinds = stored(namespaces) ? CONTENTS.slice(0, write.release ? undefined : 1) : [];
  return naming(
    kinds
      .flatMap((fact) => facts.list(fact, write.name))
      .filter((one) => !ofRelease(one) || isKeptByHelm(one)),
  );
}

function* unmountedTemplates(object: KubeObject): Iterable<Fault> {
  const { volumeClaimTemplates = [], template } = specOf(object, 'StatefulSet') ?? {};
  const mounts = fieldsAt(
    { path: ['spec', 'template', 'spec'], value: template?.spec },
    'containers|initContainers[].volumeMounts|volumeDevices[]',
  );
  const nameIn = ({ value }: Field): unknown => childOf(value, 'name');
  const isTemplate = (name: unknown): boolean =>
    volumeClaimTemplates.some(({ metadata }) => metadata?.name === name);
  const scratch = mounts.find(
    (mount) =>
      !isTemplate(nameIn(mount)) &&
      template?.spec?.volumes?.some(
        ({ name, emptyDir }) => emptyDir && !emptyDir.medium && name === nameIn(mount),
      ) &&
      !SCRATCH.test(String(childOf(mount.value, 'mountPath'))),
  );
  const unused = volumeClaimTemplates.find(
    ({ metadata }) => !mounts.some((mount) => nameIn(mount) === metadata?.name),
  )?.metadata?.name;
  if (!scratch || !unused) return;
  yield {
    path: formatPath([...scratch.path, 'name']),
    message: `no container mounts the claim template "${unused}", and ${String(childOf(scratch.value, 'mountPath'))} is an emptyDir, so what is written there is lost with the pod`,
    fix: ['copy out what the running pods hold there', setField([...scratch.path, 'name'], unused)],
    certainty: 'likely',
  };
}
