import type { Fault } from '../../../engine/finding.ts';
import { distinctSteps } from '../../../engine/fix.ts';
import { apiServices } from '../../../facts/api-services.ts';
import { crds } from '../../../facts/crds.ts';
import { CUSTOM_RESOURCES } from '../../../facts/custom-resources.ts';
import type { Need } from '../../../facts/fact.ts';
import { namespaces } from '../../../facts/namespaces.ts';
import { MESH_FACTS } from '../../../facts/oci-mesh.ts';
import { pods } from '../../../facts/pods.ts';
import { isNamespace, placeOf } from '../../../kube/object.ts';
import { targetWords } from '../../../model/kubectl.ts';
import { WEBHOOK_FACTS } from '../dependents.ts';
import { command } from '../../../engine/command.ts';
import { BACKEND_NEEDS } from '../backends.ts';
import { type Cause, type Tracing, whileStuck } from './cause.ts';
import type { Terminating } from '../../../engine/unfinished-deletes.ts';
import { causesOfFinalizers } from './finalizer-causes.ts';
import { causesOfNamespace } from './namespace-causes.ts';

export const TRACE_NEEDS: readonly Need[] = [
  apiServices,
  pods,
  crds,
  CUSTOM_RESOURCES,
  namespaces,
  ...BACKEND_NEEDS,
  ...MESH_FACTS,
  ...WEBHOOK_FACTS,
];

/** Each has a finding of its own, so following more would only repeat them. */
const MOST_FOLLOWED = 15;
const MOST_TOLD = 4;

/** Undefined while the delete may still finish by itself. */
export function traceOf(terminating: Terminating, tracing: Tracing): Fault | undefined {
  const { timer } = tracing;
  const causes = rootCauses(terminating, tracing, new Set([terminating]));
  if (causes.every(({ isUnderWay }) => isUnderWay)) return undefined;
  if (!timer.isOverdue(terminating.since) && !causes.some(({ isCertain }) => isCertain)) return undefined;

  const told = distinctSteps(causes.map(({ text }) => text));
  const more = told.length > MOST_TOLD ? [`and ${told.length - MOST_TOLD} more`] : [];
  const lastResorts = distinctSteps(causes.flatMap(({ lastResort }) => lastResort ?? []));
  return {
    path: 'metadata.deletionTimestamp',
    // The date, not the age, so that a published Report changes only when its cause does.
    message: `stuck in Terminating since ${terminating.since}: ${[...told.slice(0, MOST_TOLD), ...more].join('; ')}`,
    fix: [
      distinctSteps(causes.map(({ advice }) => advice))
        .slice(0, MOST_TOLD)
        .join('; '),
      ...distinctSteps(causes.flatMap(({ commands = [] }) => commands)),
      ...(lastResorts.length > 0
        ? ['# Last resort, as it skips the clean-up and may leave things behind:']
        : []),
      ...lastResorts.map((lastResort) => command`# ${lastResort}`),
    ],
  };
}

function rootCauses(terminating: Terminating, tracing: Tracing, followed: Set<Terminating>): Cause[] {
  return directCauses(terminating, tracing).flatMap((cause) => {
    const { through } = cause;
    if (!through) return cause;
    const waits = `it waits for ${through.object.kind} ${placeOf(through.object.metadata)}`;
    if (followed.has(through) || followed.size > MOST_FOLLOWED) {
      return { ...cause, text: waits };
    }
    return rootCauses(through, tracing, followed.add(through)).map((root) => ({
      ...root,
      text: `${waits}, where ${root.text}`,
    }));
  });
}

function directCauses(terminating: Terminating, tracing: Tracing): Cause[] {
  const { type, object } = terminating;
  // A deletionTimestamp is the end of the grace period, which for a pod may be hours away.
  if (object.spec?.nodeName && tracing.timer.isAhead(terminating.since)) {
    return [
      { text: `the grace period runs until ${terminating.since}`, advice: 'let pods stop', isUnderWay: true },
    ];
  }
  const causes = [
    ...(isNamespace(type) ? causesOfNamespace(terminating, tracing) : []),
    ...causesOfFinalizers(terminating, tracing),
  ];
  if (causes.length > 0) return causes;

  // With no finalizer, only a graceful delete is left.
  const node = object.spec?.nodeName;
  const lastResort = whileStuck(
    terminating,
    command`kubectl delete ${targetWords(type, object.metadata)} --force --grace-period=0`,
  );
  if (!node) return [{ text: 'its grace period is over', advice: 'delete it again', lastResort }];
  return [
    {
      text: `the kubelet of node ${node} has not confirmed that its containers have stopped`,
      advice: `bring node ${node} back, or delete the Node if its machine is gone`,
      commands: [command`kubectl describe node ${node}`],
      lastResort,
    },
  ];
}
