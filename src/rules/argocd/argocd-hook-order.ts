import {
  ARGO_HOOK,
  argoHooksOf,
  firstSyncStepOf,
  helmHooksUnderArgoCd,
  isHook,
  SYNC_WAVE,
  type SyncStep,
} from '../../delivery/hooks.ts';
import { IN_FILES } from '../../delivery/write.ts';
import { asTarget, defineRule } from '../../engine/rule.ts';
import { claims, storageClasses } from '../../facts/claims.ts';
import { configMaps, secrets } from '../../facts/configuration.ts';
import type { Fact } from '../../facts/fact.ts';
import { serviceAccounts } from '../../facts/service-accounts.ts';
import { Unknown } from '../../facts/source.ts';
import { POD, podTemplateOf, WORKLOADS } from '../../kube/workload.ts';
import { tablesOf } from '../../graph/references/policy-rows.ts';
import { type LateProvider, lateProvider, prerequisitesOf } from './prerequisites.ts';
import { describeStep } from './sync-order.ts';
import { waitingClaim } from './waiting-claim.ts';

const PREREQUISITE_FACTS: readonly Fact[] = [serviceAccounts, configMaps, secrets, claims];

function fixFor({ object, step }: LateProvider, hook: SyncStep): string {
  const provider = `${object.kind} ${object.metadata.name}`;
  const wave = `${SYNC_WAVE}: "${hook.wave}"`;
  if (step.phase === hook.phase)
    return `give ${provider} ${wave}, or give the hook ${SYNC_WAVE}: "${step.wave}"`;
  const later = `give the hook ${ARGO_HOOK}: ${step.phase} and ${SYNC_WAVE}: "${step.wave}"`;
  // Argo CD deletes a hook before it creates it again, which would take a claim's data with it.
  if (object.kind === 'PersistentVolumeClaim') return later;
  return `give ${provider} ${ARGO_HOOK}: ${hook.phase} and ${wave}, or ${later}`;
}

const example = (annotations: string): string => `apiVersion: v1
kind: ServiceAccount
metadata:
  name: seeder
${annotations}---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations:
    helm.sh/hook: pre-install
spec:
  template:
    spec:
      serviceAccountName: seeder
      restartPolicy: Never
      containers:
        - name: seed
          image: shop:2.4
`;

export const argocdHookOrder = defineRule({
  id: 'argocd-hook-order',
  defaultAction: 'warn',
  summary: 'A hook that needs an object from a later phase or wave',
  explanation: `Argo CD waits for a hook to finish before it goes on to the next wave or phase. If the
hook's pod needs a ServiceAccount, ConfigMap, Secret or PersistentVolumeClaim that comes later, the pod
never starts and the first sync hangs.

\`pre-upgrade\` hooks are affected too, because Argo CD runs them on the first sync as well. A Secret counts
as coming with the Certificate, ExternalSecret or SealedSecret that makes it.

Argo CD also waits for a claim to bind. If its class is \`WaitForFirstConsumer\` and its first pod comes in a
later phase or wave, it never does.

The rule compares the objects of one set of files, so it runs in \`check\` and \`fix\`, not at admission. It
leaves alone:

- optional references
- objects that the files do not hold, or that the cluster is known to have already
- hooks that Argo CD does not deploy`,
  examples: {
    argocd: true,
    failing: example(''),
    passing: example('  annotations:\n    helm.sh/hook: pre-install\n    helm.sh/hook-weight: "-1"\n'),
  },
  targets: [POD, asTarget(claims), ...WORKLOADS.filter(({ kind }) => kind !== 'CronJob')].map((type) => ({
    ...type,
    webhook: 'none' as const,
  })),
  runsIn: IN_FILES,
  needs: [...PREREQUISITE_FACTS, storageClasses],
  *check(context) {
    const { object, write, application: batch, facts, argocd, optionsOf } = context;
    const isClaim = write.kind === claims.kind;
    if (!(isClaim || isHook(object))) return;
    const isOnlyForArgoCd = argoHooksOf(object).length > 0 && helmHooksUnderArgoCd(object).length === 0;
    const step = argocd || isOnlyForArgoCd ? firstSyncStepOf(object) : undefined;
    if (step && isClaim) yield* waitingClaim(context, step);
    const template = podTemplateOf(object);
    if (!step || !template) return;

    for (const { kind, name, path } of prerequisitesOf(template.spec)) {
      const late = lateProvider(
        batch,
        { kind, name, namespace: write.namespace },
        step,
        tablesOf({ optionsOf }).suppliers,
      );
      if (!late) continue;
      const fact = PREREQUISITE_FACTS.find((candidate) => candidate.kind === kind);
      const live = fact && facts.attempt(() => facts.stored(fact, name, write.namespace));
      if (live && !(live instanceof Unknown)) continue;
      const maker =
        late.object.kind === kind ? '' : ` (from ${late.object.kind} ${late.object.metadata.name})`;
      // The kubelet goes on without a pull secret, and the image may be public.
      const isCertain = !path.startsWith('imagePullSecrets');
      const outcome = isCertain ? 'its pod never starts' : 'its pod cannot pull a private image';
      yield {
        path: `${template.prefix}spec.${path}`,
        message: `this hook runs in ${describeStep(step)} but needs ${kind} ${name}${maker}, which Argo CD applies later, in ${describeStep(late.step)}; on a first sync ${outcome} and the sync hangs`,
        fix: fixFor(late, step),
        certainty: isCertain ? 'certain' : 'likely',
      };
    }
  },
});
