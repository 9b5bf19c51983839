import { type Context, defineRule } from '../../engine/rule.ts';
import type { Subject } from '../../engine/subject.ts';
import { kubernetesApi } from './kubernetes-apis.ts';
import { kubernetesRetirement } from './kubernetes-retirement.ts';
import type { Retirement } from './retirement.ts';
import { DOOMED_VERSIONS } from './targets.ts';

export const removedApi = defineRule({
  id: 'removed-api',
  defaultAction: 'deny',
  summary: 'A version that the target release does not serve',
  explanation: `An object in a doomed version is accepted today. After the upgrade the same manifest fails with
"no matches for kind", often halfway through an install.`,
  examples: {
    clusterVersion: '1.24',
    failing: `apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata:
  name: istiod
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: istiod
`,
    passing: `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: istiod
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: istiod
`,
  },
  targets: DOOMED_VERSIONS,
  everyKind: ['CREATE', 'UPDATE'],
  needs: [],
  *check(context) {
    const { subject, object, versions } = context;
    const api = kubernetesApi(subject.apiVersion, subject.kind);
    const retirement = api && kubernetesRetirement(api, object, versions);
    if (retirement?.stage !== 'removed') return;
    const { message, fix, edits } = retirement;
    const warnOnly = wouldDenialHarm(retirement, context);
    yield { path: 'apiVersion', message, fix, edits, warnOnly, preexisting: wasWrittenSo(subject) };
  },
});

function wouldDenialHarm({ hasNoWayOut }: Retirement, { subject, releaseGate, argocd }: Context): boolean {
  if (subject.door !== 'admission' && subject.door !== 'release') return false;
  // What gets past the gate is a rollback, which must be able to bring old objects back.
  const isPastTheGate = subject.door === 'admission' && releaseGate && !argocd && isWrittenByHelm(subject);
  return hasNoWayOut === true || isPastTheGate;
}

/** Helm marks a release's objects and hooks, but not what it installs from crds/, which the gate never sees. */
function isWrittenByHelm({ object, request }: Subject): boolean {
  const { annotations } = object.metadata;
  const manager = request?.fieldManager ?? '';
  // Helm's field manager is the name of whichever program embeds it, and `helm template` keeps the hook mark.
  if (annotations?.['meta.helm.sh/release-name'] !== undefined) return !manager.startsWith('kubectl');
  return annotations?.['helm.sh/hook'] !== undefined && /helm/i.test(manager);
}

/** The old object arrives converted, so only its managedFields tell which version it was written in. */
function wasWrittenSo({ oldObject, apiVersion }: Subject): boolean {
  const writes = oldObject?.metadata.managedFields?.filter(({ subresource }) => !subresource) ?? [];
  return writes.length === 0 || writes.some((write) => write.apiVersion === apiVersion);
}
