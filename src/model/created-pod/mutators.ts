// What might still change a pod between its template and the API server's verdict.
import type { Context, Resource } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import { mutatingPolicies, type MutatingPolicy } from '../../facts/mutating-policies.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { Unknown } from '../../facts/source.ts';
import {
  intercepts,
  mutatingWebhooks,
  type Webhook,
  type WebhookConfiguration,
} from '../../facts/webhooks.ts';
import { memoized } from '../../kube/indexing.ts';
import { selects } from '../../kube/selector.ts';
import { POD } from '../../kube/workload.ts';
import { MESHES } from '../meshes/injection.ts';
import { istio } from '../meshes/istio/mesh.ts';
import { isCustom, templatesOf } from '../meshes/istio/templates.ts';
import type { EffectivePod, PodContainer } from '../pod/effective-pod.ts';
import { isCompletedByIstio } from './created-pod.ts';

export const MUTATOR_NEEDS: readonly Need[] = [namespaces, mutatingWebhooks, mutatingPolicies];

export const TOERAIL_WEBHOOK = /(^|\.)toerail(\.|$)/;

const podWebhooksOf = memoized((configurations: readonly WebhookConfiguration[]) =>
  configurations
    .flatMap(({ webhooks }) => webhooks ?? [])
    .filter((webhook) => intercepts(webhook, 'CREATE', POD) && !TOERAIL_WEBHOOK.test(webhook.name)),
);

/** A policy is matched as a webhook is. */
function asWebhook({ spec }: MutatingPolicy): Webhook {
  return { name: '', ...spec?.matchConstraints, rules: spec?.matchConstraints?.resourceRules };
}

/** Names something that could set a field which a pod, or a container of it, lacks. */
export function possibleMutator(
  context: Context,
  pod: EffectivePod,
  container?: PodContainer,
): string | undefined {
  const { facts, write } = context;
  const name = write.namespace ?? '';
  const { labels = { 'kubernetes.io/metadata.name': name }, annotations } =
    facts.get(namespaces, name)?.metadata ?? {};
  if (Object.keys(annotations ?? {}).some((key) => key.startsWith('openshift.io/sa.scc.'))) {
    return "OpenShift's security context constraints";
  }

  const reachesPod = (webhook: Webhook): boolean =>
    intercepts(webhook, 'CREATE', POD) &&
    selects(webhook.namespaceSelector, labels) &&
    selects(webhook.objectSelector, pod.metadata.labels);
  const configurations = facts.attempt(() => facts.list(mutatingWebhooks));
  if (configurations instanceof Unknown) return 'a mutating webhook (they could not be read)';
  for (const webhook of podWebhooksOf(configurations)) {
    // An injector adds its own containers at most, and leaves the template's as they are.
    const mesh = MESHES.find((known) => known.webhook.test(webhook.name));
    const mayChangeMore =
      mesh === istio && (isCompletedByIstio(container) || templatesOf(pod.metadata).some(isCustom));
    const isHarmless = mesh && !mayChangeMore;
    if (!isHarmless && reachesPod(webhook)) return `the mutating webhook ${webhook.name}`;
  }

  const policies = facts.attempt(() => facts.list(mutatingPolicies));
  if (policies instanceof Unknown) return 'a MutatingAdmissionPolicy (they could not be read)';
  const policy = policies.find((one) => reachesPod(asWebhook(one)));
  return policy && `the MutatingAdmissionPolicy ${policy.metadata.name}`;
}

/** Names a webhook or policy that may change the written object itself, among those that are known. */
export function mutatorOf(
  { facts, write: { namespace }, object }: Context,
  type: Resource,
  operation: 'CREATE' | 'UPDATE',
): { name?: string; unknown?: Unknown } {
  const labels = {
    ...facts.ifKnown(() => facts.get(namespaces, namespace ?? ''))?.metadata.labels,
    'kubernetes.io/metadata.name': namespace ?? '',
  };
  const reaches = (webhook: Webhook): boolean =>
    intercepts(webhook, operation, type) &&
    selects(webhook.objectSelector, object.metadata.labels) &&
    (namespace === undefined || selects(webhook.namespaceSelector, labels));
  const [configurations, policies] = [facts.listSoFar(mutatingWebhooks), facts.listSoFar(mutatingPolicies)];
  const webhook = configurations.objects
    .flatMap(({ webhooks }) => webhooks ?? [])
    .find((other) => !TOERAIL_WEBHOOK.test(other.name) && reaches(other));
  const policy = policies.objects.find((one) => reaches(asWebhook(one)));
  return {
    name: webhook
      ? `the mutating webhook ${webhook.name}`
      : policy && `the MutatingAdmissionPolicy ${policy.metadata.name}`,
    unknown: configurations.unknown ?? policies.unknown,
  };
}
