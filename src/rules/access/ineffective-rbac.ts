import { isHelmTest } from '../../delivery/hooks.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf, setField } from '../../engine/fix.ts';
import { asTarget, type Context, defineRule } from '../../engine/rule.ts';
import { crds } from '../../facts/crds.ts';
import { type Binding, clusterRoleBindings, clusterRoles, roleBindings, roles } from '../../facts/rbac.ts';
import { WORKLOAD_TEMPLATE_NEEDS, workloadsIn } from '../../graph/references/dependents.ts';
import { inSource } from '../../graph/references/sources.ts';
import { bindingsOfAccountsIn } from '../../graph/rights.ts';
import { isOwned } from '../../graph/selection/selection.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { podTemplateOf, serviceAccountOf, WORKLOADS } from '../../kube/workload.ts';
import { podPath } from '../../model/pod/effective-pod.ts';
import { resourceFaults, scopeFaults } from './resource-names.ts';

const granting = (resource: string): string => `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
rules:
  - {apiGroups: [""], resources: [${resource}], verbs: [get, list]}
`;

export const ineffectiveRbac = defineRule({
  id: 'ineffective-rbac',
  defaultAction: 'warn',
  summary: 'A role or binding that nearly grants what was meant',
  explanation: `RBAC takes any text, so a mistake grants nothing, and shows only as a 403 in a pod's log. The rule finds:

- a resource in the singular, misspelt, or in an API group that does not have it, unless the role also grants the right one
- in files or a release, a Role for what belongs to no namespace, such as nodes, with no ClusterRoleBinding beside it that grants that
- a binding to the account \`default\`, which no workload uses, while a workload runs as an account with no binding
- in files, a workload that runs as \`default\`, while the bound account of its own name is used by none

A resource that is close to no known one is left alone, as its CRD may come later.`,
  examples: { failing: granting('pod'), passing: granting('pods') },
  targets: [roles, clusterRoles, roleBindings].map(asTarget),
  comparesObjects: true,
  needs: [crds, roleBindings, clusterRoleBindings, ...WORKLOAD_TEMPLATE_NEEDS],
  check(context) {
    if (isOwned(context.object) || context.object.metadata.labels?.['kubernetes.io/bootstrapping']) return [];
    return context.write.kind === roleBindings.kind ? accountFaults(context) : resourceFaults(context);
  },
  checks: [{ runsIn: ['release', 'check'], check: scopeFaults }],
});

function* accountFaults(context: Context): Iterable<Fault> {
  const { object, write, batch, facts } = context;
  const { namespace = '' } = write;
  const { subjects = [] }: Binding = object;
  const [subject, second] = subjects;
  if (subject?.kind !== 'ServiceAccount' || second || (subject.namespace ?? namespace) !== namespace) return;
  const inBatch = WORKLOADS.flatMap((type) => batch.ofKind(type, namespace)).filter(
    (one) => !isHelmTest(one),
  );
  const accountOf = (workload: KubeObject): string => serviceAccountOf(podTemplateOf(workload)?.spec);
  if (inBatch.some((workload) => accountOf(workload) === subject.name)) return;

  if (subject.name !== 'default') {
    const namesake = inBatch.find(
      (workload) => workload.metadata.name === subject.name && accountOf(workload) === 'default',
    );
    const template = namesake && podTemplateOf(namesake);
    if (!template || template.spec.automountServiceAccountToken === false) return;
    const steps = setField(podPath(template, 'spec', 'serviceAccountName'), subject.name);
    return yield {
      path: 'subjects[0].name',
      message: `${nameOf(namesake)} runs as "default" and not as "${subject.name}", so its pods do not get this role`,
      fix: editOf(namesake, steps),
      certainty: 'likely',
    };
  }

  const all = [...inBatch, ...(facts.ifKnown(() => workloadsIn(namespace, context)) ?? [])];
  if (all.length === 0 || all.some((workload) => accountOf(workload) === 'default')) return;
  const bindings = [roleBindings, clusterRoleBindings].flatMap((fact) =>
    bindingsOfAccountsIn(facts.listSoFar(fact, namespace).objects, namespace),
  );
  const unbound = all.find(
    (workload) => !bindings.some((one) => one.subjects?.some(({ name }) => name === accountOf(workload))),
  );
  if (!unbound) return;
  yield {
    path: 'subjects[0].name',
    message: `no workload runs as "default", and ${nameOf(unbound)} runs as "${accountOf(unbound)}", which has no binding, so its pods do not get this role`,
    fix: inSource(context, [setField(['subjects', 0, 'name'], accountOf(unbound))]),
    certainty: 'likely',
  };
}
