import { isScaling } from '../../delivery/intent.ts';
import type { Fault } from '../../engine/finding.ts';
import { asTarget, defineRule, type Target } from '../../engine/rule.ts';
import { podTemplates } from '../../facts/pod-templates.ts';
import { autoscalers } from '../../facts/scaling.ts';
import type { Unknown } from '../../facts/source.ts';
import { brokenAmong, referenceNeeds } from '../../graph/references/faults.ts';
import { referencesOf } from '../../graph/references/find.ts';
import { rowsReportedBy } from '../../graph/references/table.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { POD_MAKERS, templateToCome } from '../../model/pod/makers.ts';
import { SCALABLE } from '../../model/scaling/neighbours.ts';
import { minReplicasFaults, scaleUpFaults } from './quota-room.ts';
import { criticalClassFaults, RESOURCE_NEEDS, resourceFaults } from './resource-faults.ts';

const SCALE_SUBRESOURCES = SCALABLE.filter(({ kind }) => podTemplates.has(kind)).map((type): Target => ({
  ...type,
  resource: `${type.resource}/scale`,
  operations: ['UPDATE'],
}));

const OWN_ROWS = rowsReportedBy('pod-prerequisites');

export const podPrerequisites = defineRule({
  id: 'pod-prerequisites',
  defaultAction: 'warn',
  summary:
    'A missing ServiceAccount, PriorityClass or RuntimeClass; resources that a quota or LimitRange refuses',
  explanation: `The API server checks what a pod needs when the pod is created, not when its workload is.
This rule finds:

- a ServiceAccount, PriorityClass or RuntimeClass that does not exist
- a container without the request or limit that a ResourceQuota demands, or outside a LimitRange's bounds
- more replicas than a quota has room for, also by \`kubectl scale\` or an autoscaler's \`minReplicas\`
- containers that outgrow the pod's own \`spec.resources\` once a LimitRange or a mesh has added to them
- a claim template outside a LimitRange's bounds
- on GKE, a critical priority class in a namespace with no quota for it

The last three are \`likely\`, as is a quota that other workloads fill. A Job's parallel pods are not added up.
Injected proxies count as containers. The amounts in a fix are starting points, not measurements.

Kustomize and Helm apply a RuntimeClass after its workloads, so at admission a missing one gets an Event at the
second look.`,
  examples: {
    cluster: `apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
`,
    failing: exampleDeployment(`serviceAccountName: webb\n${PLAIN_CONTAINER}`),
    passing: exampleDeployment(`serviceAccountName: web\n${PLAIN_CONTAINER}`),
  },
  targets: [...POD_MAKERS, asTarget(autoscalers), ...SCALE_SUBRESOURCES],
  oncePerWorkload: true,
  predictsPods: true,
  needs: [...referenceNeeds('pod-prerequisites'), ...RESOURCE_NEEDS],
  check(context) {
    if (context.write.kind === autoscalers.kind) return minReplicasFaults(context);
    if (isScaling(context.write)) return scaleUpFaults(context);
    const template = templateToCome(context.write, context.versions.cluster);
    if (!template) return [];
    const results: (Fault | Unknown)[] = brokenAmong(referencesOf(context.object, OWN_ROWS), context);
    const { facts } = context;
    return results.concat(
      facts.attempt(() => resourceFaults(template, context)),
      facts.attempt(() => criticalClassFaults(template, context)),
    );
  },
});
