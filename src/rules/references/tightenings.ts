// A namespace's rules that become stricter than the workloads in it. They apply only to pods that are yet to come.
import type { Fault } from '../../engine/finding.ts';
import { editOf } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import type { Fact } from '../../facts/fact.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { limitRanges, type Quota, resourceQuotas } from '../../facts/resource-limits.ts';
import type { Workload } from '../../facts/workloads.ts';
import { formerly } from '../../graph/stored.ts';
import { formatPath } from '../../kube/field-path.ts';
import type { KubeObject } from '../../kube/object.ts';
import { allOf } from '../../model/all-of.ts';
import { possibleMutator } from '../../model/created-pod/mutators.ts';
import { ENFORCE_LABEL } from '../../model/pod-security/standard.ts';
import { quantityOf } from '../../model/pod/amounts.ts';
import { effectivePod } from '../../model/pod/effective-pod.ts';
import type { Violation } from '../../model/pod/violation.ts';
import { workloadsIn } from '../../graph/references/dependents.ts';
import { chargesOf, excessesOf } from '../../model/resources/hard-limits.ts';
import { refusedByLimits, refusedByPodSecurity, contextFor } from '../../model/stored-pods/refusals.ts';
import { mayFollow, naming } from './changes.ts';

interface Tightening {
  namespace: string;
  path: string;
  /** What will refuse the pods. */
  refuser: string;
  undo: string;
  refusals(this: void, workload: Workload, when: 'before' | 'after'): Violation[];
}

function faultsOf({ namespace, path, refuser, undo, refusals }: Tightening, context: Context): Fault[] {
  const judged = allOf(
    context.facts,
    workloadsIn(namespace, context).map((workload) => () => {
      const after = refusals(workload, 'after');
      // One that is refused already is not this change's doing.
      return after.length > 0 && refusals(workload, 'before').length === 0 ? { workload, after } : undefined;
    }),
  );
  const refused = judged.flatMap((one) => one ?? []);
  const [first] = refused;
  if (!first) return [];
  const workloads = refused.map(({ workload }) => workload);
  const [{ problem, fix }] = first.after as [Violation];
  const example = naming([first.workload], namespace);
  return [
    {
      path,
      message:
        `${refuser} will refuse the pods of ${naming(workloads, namespace)} ` +
        `(${refused.length > 1 ? `in ${example}, ` : ''}${problem}), so running pods carry on and none replaces them`,
      fix: [
        `change the workloads first, starting with ${example}`,
        editOf(first.workload, fix),
        { or: undo },
      ],
      certainty: 'pending',
      secondLook: mayFollow(workloads, context),
      preexisting: false,
    },
  ];
}

export function podSecurityFaults(context: Context): Fault[] {
  const { write, facts, object } = context;
  const old = formerly(namespaces, context);
  if (!old && !write.wasChanged) return [];
  // An apply keeps the labels that it does not own.
  const now = write.oldObject || !old ? object : facts.get(namespaces, write.name);
  const labels = { before: old?.metadata.labels ?? {}, after: now?.metadata.labels ?? {} };
  const switches = [ENFORCE_LABEL, `${ENFORCE_LABEL}-version`];
  if (switches.every((label) => labels.before[label] === labels.after[label])) return [];
  const [had, level] = [labels.before[ENFORCE_LABEL], labels.after[ENFORCE_LABEL]];
  return faultsOf(
    {
      namespace: write.name,
      path: formatPath(['metadata', 'labels', ENFORCE_LABEL]),
      refuser: level ? `Pod Security "${level}"` : "the cluster's default Pod Security level",
      undo: had
        ? `go back to ${ENFORCE_LABEL}: ${had}`
        : `use the label pod-security.kubernetes.io/warn until they are changed`,
      refusals: (workload, when) => refusedByPodSecurity(context, workload, labels[when]),
    },
    context,
  );
}

/** A namespace's objects of one kind, before and after the write. */
function around<T extends KubeObject>(
  fact: Fact<T>,
  context: Context,
): Record<'before' | 'after', readonly T[]> {
  const { write, facts, object } = context;
  const all = facts.list(fact, write.namespace);
  if (write.kind !== fact.kind) return { before: all, after: all };
  const others = all.filter(({ metadata }) => metadata.name !== write.name);
  const own = fact.project(object as T);
  if (write.operation === 'DELETE') return { before: [...others, own], after: others };
  return { before: [...others, ...[formerly(fact, context) ?? []].flat()] as T[], after: [...others, own] };
}

/** Pods that fit no more, even alone in the namespace. A StatefulSet's claims are there already. */
function overHardLimits(workload: Workload, quotas: readonly Quota[], context: Context): Violation[] {
  const pod = effectivePod(workload);
  if (!pod) return [];
  const excess = excessesOf(workload, pod, quotas, context.facts).find(({ key }) => chargesOf(pod).has(key));
  if (!excess || possibleMutator(contextFor(context, workload), pod)) return [];
  const { key, needed, hard } = excess;
  const problem = `it alone needs ${quantityOf(needed)} of ${key}, and the limit is ${quantityOf(hard)}`;
  return [{ path: 'spec.replicas', problem, fix: ['run fewer replicas, or smaller ones'] }];
}

export function limitFaults(context: Context): Fault[] {
  const { write, facts } = context;
  const { namespace = '', kind, name, operation } = write;
  // With nothing known of the cluster, a file that holds a quota is no change to anything.
  const { unknown } = facts.listSoFar(resourceQuotas, namespace);
  if (unknown && !unknown.lookUp && !write.request && operation !== 'DELETE') return [];
  const [quotas, ranges] = [around(resourceQuotas, context), around(limitRanges, context)];
  const isDelete = operation === 'DELETE';
  if (isDelete && quotas.after.length === 0) return [];
  return faultsOf(
    {
      namespace,
      path: isDelete ? '' : kind === limitRanges.kind ? 'spec.limits' : 'spec.hard',
      refuser: isDelete ? `without the defaults of LimitRange "${name}", a quota` : `${kind} "${name}"`,
      undo: isDelete
        ? 'keep the LimitRange'
        : kind === limitRanges.kind
          ? 'widen the range'
          : 'loosen the quota, or add a LimitRange that gives containers the defaults that it demands',
      refusals: (workload, when) => [
        ...refusedByLimits(context, workload, { quotas: quotas[when], ranges: ranges[when] }),
        ...overHardLimits(workload, quotas[when], context),
      ],
    },
    context,
  );
}
