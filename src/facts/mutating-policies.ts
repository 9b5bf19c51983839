import type { KubeObject } from '../kube/object.ts';
import type { LabelSelector } from '../kube/selector.ts';
import { defineFact, identity } from './fact.ts';
import type { WebhookRule } from './webhooks.ts';

export type MutatingPolicy = KubeObject<{
  matchConstraints?: {
    namespaceSelector?: LabelSelector;
    objectSelector?: LabelSelector;
    resourceRules?: WebhookRule[];
  };
}>;

export const mutatingPolicies = defineFact<MutatingPolicy>({
  id: 'mutating-policies',
  group: 'admissionregistration.k8s.io',
  versions: ['v1', 'v1beta1', 'v1alpha1'],
  kind: 'MutatingAdmissionPolicy',
  resource: 'mutatingadmissionpolicies',
  namespaced: false,
  source: 'lookup',
  cacheSeconds: 10,
  project: (policy) => ({ ...identity(policy), spec: { matchConstraints: policy.spec?.matchConstraints } }),
});
