import { isManagedByHelm } from '../../delivery/helm.ts';
import { isEditedInPlace } from '../../delivery/kubectl.ts';
import { hasPassedApiServer } from '../../delivery/write.ts';
import { advising, command } from '../../engine/command.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf } from '../../engine/fix.ts';
import { asTarget, type Context, defineRule } from '../../engine/rule.ts';
import { type Autoscaler, autoscalerFloors, autoscalers } from '../../facts/scaling.ts';
import { Unknown } from '../../facts/source.ts';
import { wasAppliedWithReplicas, type Workload } from '../../facts/workloads.ts';
import { childOf } from '../../kube/edits.ts';
import { isKind } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { namespaceFlag } from '../../model/kubectl.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { naming, SCALABLE, SCALABLE_FACTS, scales } from '../../model/scaling/neighbours.ts';

const SCALED_OBJECT = { group: 'keda.sh', kind: 'ScaledObject' };
const WEB = exampleDeployment(PLAIN_CONTAINER);

export const replicasConflict = defineRule({
  id: 'replicas-conflict',
  defaultAction: 'warn',
  summary: 'A replica count that each apply resets under an autoscaler',
  explanation: `If a manifest sets \`replicas\`, each apply or sync takes the workload back to that number, under whatever load,
until the autoscaler's next turn. A server-side apply fails with a conflict instead. KEDA's ScaledObjects count too.

Removing the field is not enough: the next apply then drops the workload to one pod. The fix gives the safe way.
The rule leaves alone \`replicas: 0\`, which turns the autoscaler off, and an Argo CD Application that ignores the
field with \`RespectIgnoreDifferences\`.`,
  examples: {
    cluster: `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 9}
`,
    failing: WEB,
    passing: WEB.replace('  replicas: 2\n', ''),
  },
  targets: [...SCALABLE, asTarget(autoscalers)],
  comparesObjects: true,
  ignoresImages: true,
  oncePerWorkload: true,
  warnsOnScaleDown: true,
  heedsIgnoredFields: true,
  needs: [autoscalerFloors, ...SCALABLE_FACTS],
  *check(context) {
    const { object, write, batch, facts, argocd } = context;
    const replicas = childOf(object.spec, 'replicas');
    if (
      write.kind === autoscalers.kind ||
      !replicas ||
      (write.oldObject && replicas === childOf(write.oldObject.spec, 'replicas'))
    )
      return;
    const scalers = [
      facts.listSoFar(autoscalerFloors, write.namespace).objects,
      batch.ofKind(SCALED_OBJECT, write.namespace),
    ];
    const scaler = scalers
      .flatMap((all) => naming(all as Autoscaler[], object))
      .find((one) => isScalerOf(one, object));
    if (!scaler || (hasPassedApiServer(write) && !isAppliedWithReplicas(context))) return;
    // Where Argo CD respects ignoreDifferences, it applies the number that it finds.
    if (argocd && hasPassedApiServer(write) && !write.oldObject)
      return yield new Unknown('cannot-tell', 'its Application may ignore spec.replicas');
    yield conflict(context, 'spec.replicas', object, scaler);
  },
  checks: [{ runsIn: ['admission'], check: awaitedConflict }],
});

/** A ScaledObject's target is a Deployment unless it says otherwise. */
function isScalerOf(scaler: Autoscaler, workload: KubeObject): boolean {
  const { scaleTargetRef, minReplicas, maxReplicas } = scaler.spec ?? {};
  if (scaler.kind === SCALED_OBJECT.kind) return (scaleTargetRef?.kind ?? 'Deployment') === workload.kind;
  const isPinned = minReplicas === maxReplicas && minReplicas === childOf(workload.spec, 'replicas');
  return scales(scaler, workload) && !isPinned;
}

/** `kubectl edit` and the like keep the record of an older apply. */
function isAppliedWithReplicas({ object, write }: Context): boolean {
  return !isEditedInPlace(write) && wasAppliedWithReplicas(object as Workload) === true;
}

/** Tools apply an autoscaler after its workload. */
function awaitedConflict(context: Context): Fault[] {
  const { object, write, facts, argocd } = context;
  if (!isKind(object, autoscalers) || write.oldObject || argocd) return [];
  const { kind = '', name = '' } = object.spec?.scaleTargetRef ?? {};
  const fact = SCALABLE_FACTS.find((one) => one.kind === kind);
  const workload = fact && facts.ifKnown(() => facts.get(fact, name, write.namespace));
  const isReset = workload?.appliesReplicas && workload.spec?.replicas && isScalerOf(object, workload);
  return isReset ? [conflict(context, 'spec.scaleTargetRef', workload, object)] : [];
}

function conflict(
  { object, write, argocd }: Context,
  path: string,
  workload: KubeObject,
  scaler: KubeObject,
): Fault {
  const removal = { remove: ['spec', 'replicas'] };
  const safely =
    write.release || isManagedByHelm(workload)
      ? '# The upgrade that first leaves it out drops the workload to one pod for some seconds, so choose a quiet time'
      : advising(
          'if it runs already, do this before you apply, or it drops to one pod',
          command`kubectl apply set-last-applied ${namespaceFlag(write.namespace)} -f FILE`,
        );
  const ignoring =
    'give the Application ignoreDifferences for /spec/replicas, and the sync option RespectIgnoreDifferences=true';
  return {
    path,
    message: `${nameOf(scaler)} scales ${nameOf(workload)}, whose manifest sets replicas, so each apply undoes the scaling`,
    fix: argocd ? ignoring : [editOf(workload, removal, object), safely],
    certainty: 'likely',
  };
}
