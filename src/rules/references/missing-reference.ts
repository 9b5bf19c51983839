import { isHelmTest } from '../../delivery/hooks.ts';
import { AT_ADMISSION } from '../../delivery/write.ts';
import { type Context, defineRule, type Target } from '../../engine/rule.ts';
import { DEPENDENT_NEEDS } from '../../graph/references/dependents.ts';
import { childOf } from '../../kube/edits.ts';
import { groupBy } from '../../kube/indexing.ts';
import { isKind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { isIdle, templateToCome } from '../../model/pod/makers.ts';
import { referencesOf, targetOf } from '../../graph/references/find.ts';
import { REFERENCE_TABLES, tablesOf, wantsOfRows } from '../../graph/references/policy-rows.ts';
import type { Reference } from '../../graph/references/row.ts';
import { CALLERS, REFERRERS } from '../../graph/references/table.ts';
import { AWAITED_TARGETS, awaitedObjectFaults } from './awaited-objects.ts';
import { BROKEN_REFERENCE_NEEDS, brokenReferences } from './broken-references.ts';
import { earlyHookFaults } from './early-hooks.ts';
import { awaitedPortFaults, PORT_NEEDS, portFaults, PORT_TARGETS } from './named-ports.ts';
import { middlewareFaults } from './traefik-middlewares.ts';

const isCaller = (kind: string): boolean => CALLERS.some((caller) => caller.kind === kind);

const TARGETS = Array.from(
  groupBy(
    REFERRERS.filter(({ rows }) => rows.some(({ reportedBy }) => !reportedBy)),
    ({ kind, group }) => `${kind}.${group}`,
  ).values(),
  ([{ group, kind, resource = '', webhook, matchCondition }]): Target => ({
    group,
    kind,
    resource,
    webhook,
    matchCondition,
  }),
);

const reading = (key: string): string =>
  exampleDeployment(`${PLAIN_CONTAINER}
    env:
      - name: LOG_LEVEL
        valueFrom:
          configMapKeyRef: {name: settings, key: ${key}}`);

export const missingReference = defineRule({
  ...REFERENCE_TABLES,
  defaultAction: 'warn',
  summary: 'A name that leads nowhere, or to an object that lacks the key, port or subset',
  explanation: `The API server does not follow the names in an object, so the pod, the claim or the route
fails later. This rule follows:

- a pod's ConfigMaps and Secrets with their keys and \`subPath\`s, and its claims
- a claim's StorageClass, volume and data source
- an Ingress's Services, ports, class, issuer and TLS Secrets, and a Gateway's class, issuer and certificates
- the destinations and ports of the routers that \`route-weights\` knows, other than Kuma; Istio's subsets;
  Traefik's middlewares, also in an Ingress's annotation
- a Service's named target ports, and a monitor's port
- the workload of an autoscaler or a Flagger Canary, a binding's role, and a Certificate's issuer
- CloudNativePG's clusters and credentials, External Secrets' stores, and volume snapshots
- Flux's sources, Secrets and \`dependsOn\`; an Argo CD Application's project, and whether that allows its destination
- in a rendered chart, what a \`pre-install\` hook needs of the rest

Some absences are usual, so only a near miss counts for a pull secret, a binding's account, a StatefulSet's
Service, a webhook's Service and a Service's cluster name in a variable. So it is for a field such as \`secretRef\`
in any other custom resource. [Findings](findings.md#when-an-object-is-missing) says when an absence is a fault.

The rule leaves alone optional references, destinations with weight 0, and a ConfigMap or Secret volume that no
container mounts. An update is judged only on the references that it adds or changes. If the target is written
last, its writer gets the warning. A bare Pod is judged by \`check\` and \`scan\`, and not at admission.

### Add your own resources

Under \`references\`, say which of your fields name an object. Under \`suppliers\`, say which objects appear without being
applied. \`breaks-dependents\` follows these entries too.

\`\`\`yaml
rules:
  missing-reference:
    references:
      # passwordKey is the field beside secretName that holds the Secret's key
      - { from: Database.example.com, field: 'spec.users[].secretName', to: Secret, key: passwordKey }
    suppliers:
      - { from: Database.example.com, makes: Secret, name: '{name}-owner' }
      # Made by something that Toerail cannot see
      - { makes: ConfigMap, name: 'trust-*' }
\`\`\`

Applying the policy warns of any chart value that it needs.

A snapshot does not hold these fields, and your own kinds get no second look. Use \`check --cluster\` or \`scan\` for them.`,
  examples: {
    cluster: `apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data: {log-level: info}
`,
    failing: reading('log_level'),
    passing: reading('log-level'),
  },
  targets: [...TARGETS, ...PORT_TARGETS, ...AWAITED_TARGETS],
  // For the kinds that a policy adds.
  everyKind: ['CREATE', 'UPDATE'],
  oncePerWorkload: true,
  wants: wantsOfRows,
  comparesObjects: true,
  ignoresImages: true,
  needs: [...BROKEN_REFERENCE_NEEDS, ...PORT_NEEDS, ...DEPENDENT_NEEDS],
  check(context) {
    const { write, object } = context;
    if (PORT_TARGETS.some((type) => isKind(object, type))) return portFaults(context);
    return isCaller(write.kind) || makesNoPod(context)
      ? []
      : [...brokenReferences(newReferences(context), context), ...middlewareFaults(context)];
  },
  checks: [
    // A scan and the second look meet the object that holds the name.
    { runsIn: [...AT_ADMISSION, 'check'], check: awaitedPortFaults },
    { runsIn: ['admission'], check: awaitedObjectFaults },
    { runsIn: ['check'], check: earlyHookFaults },
    {
      // In a scan the teardown rules report a backend that is gone.
      runsIn: ['release', 'check'],
      check: (context) =>
        isCaller(context.write.kind) ? brokenReferences(newReferences(context), context) : [],
    },
  ],
});

function makesNoPod({ write, object, versions }: Context): boolean {
  if (!podTemplateOf(object)) return false;
  const hasStarted = write.kind === 'Pod' && (childOf(object.status, 'phase') ?? 'Pending') !== 'Pending';
  return hasStarted || isHelmTest(object) || !templateToCome(write, versions.cluster);
}

/** An update answers for what it adds or changes, so a new image costs no look-up and repeats no warning. */
function newReferences(context: Context): Reference[] {
  const { object, write } = context;
  const lateOnesOf = (one: KubeObject): Reference[] =>
    referencesOf(one, tablesOf(context).referrers).filter(({ row }) => !row.reportedBy);
  // In a release, what an unchanged reference names may be what changes.
  const old = write.release ? undefined : write.oldObject;
  const references = lateOnesOf(object);
  if (references.length === 0 || !old || (isIdle(old) && !isIdle(object))) return references;

  const asks = (reference: Reference): string[] =>
    [reference.unknownKind?.kind, ...reference.parts.map(({ value }) => value)].map(
      (part) => `${targetOf(reference)} ${part}`,
    );
  const before = new Set(lateOnesOf(old).flatMap(asks));
  return references.flatMap((reference) => {
    const [isNewTarget, ...isNewPart] = asks(reference).map((ask) => !before.has(ask));
    const parts = reference.parts.filter((_, index) => isNewPart[index]);
    return isNewTarget || parts.length > 0 ? { ...reference, parts } : [];
  });
}
