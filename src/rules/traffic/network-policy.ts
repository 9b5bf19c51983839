import type { V1NetworkPolicyPeer } from '@kubernetes/client-node';
import { AT_ADMISSION } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import { networkPolicies } from '../../facts/network-policies.ts';
import { SERVING } from '../../graph/selection/backwards.ts';
import { podSelector } from '../../graph/selection/pods.ts';
import { firstLookAt, resolveSelector, SELECTOR_NEEDS } from '../../graph/selection/resolve.ts';
import {
  isOwned,
  leavesUnchanged,
  NETWORK_POLICY,
  type Selection,
  selectionOf,
  targetsOf,
} from '../../graph/selection/selection.ts';
import { fieldsAt, formatPath } from '../../kube/field-path.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { dnsFaults, servicePortFaults } from './allowed-traffic.ts';
import { exampleService } from './examples.ts';
import { nearlySelectedFaults, nearMissFault } from './near-miss-faults.ts';
const allowing = (port: number): string => `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web, namespace: shop}
spec:
  podSelector: {matchLabels: {app: web}}
  ingress:
    - ports: [{port: ${port}}]
`;

export const networkPolicy = defineRule({
  id: 'network-policy',
  defaultAction: 'warn',
  summary: "A policy that blocks DNS, names a Service's port for the pod's, or misses its pods by a typo",
  explanation: `A NetworkPolicy drops packets without a word, so its mistakes look like time-outs elsewhere. The rule finds:

- egress policies that let a pod reach other pods, and that together leave out DNS over UDP
- a Service's port, where a policy sees only the pod's port behind it
- a pod selector, the policy's own or a peer's, that is a typo away from a workload's labels

Policies add up, so all that select a pod are judged together. A policy with no rules is a default deny, and is
meant. Where Cilium's, Calico's or the cluster's admin policies may allow DNS, that check is undecided.`,
  examples: {
    cluster: `${exampleDeployment(PLAIN_CONTAINER)}---\n${exampleService('web')}`,
    failing: allowing(80),
    passing: allowing(8080),
  },
  targets: [...targetsOf([NETWORK_POLICY]), ...SERVING],
  comparesObjects: true,
  ignoresImages: true,
  needs: [...SELECTOR_NEEDS, networkPolicies],
  *check(context) {
    const selection = selectionOf(context.object, [NETWORK_POLICY]);
    if (!selection || isOwned(context.object) || leavesUnchanged(context, ({ spec }) => spec)) return;
    yield* typoFaults(context, selection);
    yield* servicePortFaults(context, selection);
    yield* dnsFaults(context, selection);
  },
  // A scan and the second look meet the policy itself.
  checks: [
    {
      runsIn: [...AT_ADMISSION, 'check'],
      check: (context) => nearlySelectedFaults(context, [NETWORK_POLICY]),
    },
  ],
});

function* typoFaults(context: Context, own: Selection): Iterable<Fault> {
  const peers = fieldsAt({ path: [], value: own.owner }, 'spec.ingress|egress[].from|to[]').flatMap(
    ({ path, value }) => {
      const { podSelector: written, namespaceSelector } = value as V1NetworkPolicyPeer;
      if (!written || namespaceSelector) return [];
      const consequence = 'this rule lets nothing through';
      return {
        ...own,
        consequence,
        path: [...path, 'podSelector', 'matchLabels'],
        written,
        selector: podSelector(written),
      };
    },
  );
  for (const selection of [own, ...peers]) {
    if (firstLookAt(context, selection) !== 'mistake') continue;
    const answer = resolveSelector(context, selection);
    if (answer.is !== 'near-miss' || answer.how === 'unused') continue;
    // A policy has to be there before its pods are, and a program may make those at any time.
    const doubt = answer.doubt ?? 'such pods come later';
    const fault = nearMissFault(context, selection, { ...answer, doubt });
    yield { ...fault, path: formatPath(selection.path.slice(0, -1)) };
  }
}
