import { isJudgedToo } from '../../delivery/together.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf } from '../../engine/fix.ts';
import { asTarget, type Context, defineRule } from '../../engine/rule.ts';
import { limitRanges } from '../../facts/resource-limits.ts';
import { type Autoscaler, autoscalers } from '../../facts/scaling.ts';
import { Unknown } from '../../facts/source.ts';
import type { Workload } from '../../facts/workloads.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { withDefaults, withProxies } from '../../model/created-pod/created-pod.ts';
import { MUTATOR_NEEDS, possibleMutator } from '../../model/created-pod/mutators.ts';
import { INJECTION_NEEDS } from '../../model/meshes/injection.ts';
import { effectivePod } from '../../model/pod/effective-pod.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import {
  nameOfContainer,
  resourcesPath,
  settingAmounts,
  suggestionFor,
} from '../../model/resources/fixes.ts';
import { naming, Neighbours, SCALABLE, SCALABLE_FACTS, scales } from '../../model/scaling/neighbours.ts';
import { someOf, unless } from '../../util/phrases.ts';
import { lackingRequests, type Metrics, metricsOf, strayTargets } from './utilisation.ts';

const EXAMPLE_AUTOSCALER = `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
`;

export const hpaNeedsRequests = defineRule({
  id: 'hpa-needs-requests',
  defaultAction: 'warn',
  summary: 'A utilisation target on containers with no request',
  explanation: `Utilisation is usage divided by the request. If any container of the pod has no request for
the resource, the HorizontalPodAutoscaler shows \`<unknown>\` and never scales on that metric. An autoscaler
with no metrics has a CPU target of 80%.

An init container with \`restartPolicy: Always\` counts, and so does an injected proxy. Linkerd's proxy has no
requests by default. Istio's loses its CPU request when a pod sets only \`sidecar.istio.io/proxyMemory\`.

The rule also reports requests that total 0, and a metric on a container that the pod lacks and no webhook
could add.

A limit, a LimitRange's default or the pod's \`spec.resources\` stands in for a request. A target on an
average value needs none.

Whichever object arrives last gets the finding. When they are checked together, the autoscaler does.`,
  examples: {
    failing: exampleDeployment(PLAIN_CONTAINER) + EXAMPLE_AUTOSCALER,
    passing:
      exampleDeployment(`${PLAIN_CONTAINER}\n    resources:\n      requests: {cpu: 100m}`) +
      EXAMPLE_AUTOSCALER,
  },
  targets: [asTarget(autoscalers), ...SCALABLE],
  oncePerWorkload: true,
  comparesObjects: true,
  needs: [autoscalers, limitRanges, ...SCALABLE_FACTS, ...MUTATOR_NEEDS, ...INJECTION_NEEDS],
  check(context) {
    const { write, object } = context;
    if (write.kind === autoscalers.kind) return autoscalerFaults(object as Autoscaler, context);
    // Where autoscalers are unknown, each has its own review to say so.
    const autoscaler = naming(context.facts.listSoFar(autoscalers, write.namespace).objects, object).find(
      (candidate) => scales(candidate, object) && !isJudgedToo(context, autoscalers, candidate.metadata.name),
    );
    return autoscaler ? utilisationFaults(autoscaler, object, context) : [];
  },
});

function autoscalerFaults(autoscaler: Autoscaler, context: Context): (Fault | Unknown)[] {
  const { facts, write } = context;
  const find = ({ kind = '', name }: { kind?: string; name?: string } = {}): Workload | undefined => {
    const fact = SCALABLE_FACTS.find((scalable) => scalable.kind === kind);
    return fact && name ? facts.get(fact, name, write.namespace) : undefined;
  };
  const target = metricsOf(autoscaler).targets.length > 0 ? find(autoscaler.spec?.scaleTargetRef) : undefined;
  if (!target || !scales(autoscaler, target)) return [];
  const workload = target.spec?.workloadRef ? find(target.spec.workloadRef) : target;
  return workload ? [...utilisationFaults(autoscaler, workload, context)] : [];
}

function* utilisationFaults(
  autoscaler: Autoscaler,
  workload: KubeObject,
  context: Context,
): Iterable<Fault | Unknown> {
  const metrics = metricsOf(autoscaler);
  const written = metrics.targets.length > 0 ? effectivePod(workload) : undefined;
  if (!written) return;

  const neighbours = new Neighbours(context);
  const ranges = neighbours.list(limitRanges);
  const defaulted = withDefaults(context, written, ranges);
  const predicted = context.facts.attempt(() => withProxies(context, defaulted));
  const pod = predicted instanceof Unknown ? defaulted : predicted;
  const unknown = neighbours.unknown ?? (predicted instanceof Unknown ? predicted : undefined);
  if (unknown) yield unknown;

  const isOnWorkload = workload === context.object;
  const scaler = isOnWorkload ? nameOf(autoscaler) : 'the autoscaler';
  // A webhook may add the container, as Vault's and Dapr's do.
  const [stray] = unknown ? [] : strayTargets(pod, metrics);
  if (stray && !possibleMutator(context, pod)) {
    yield {
      path: isOnWorkload ? `${pod.prefix}spec.containers` : stray.path,
      message: `${nameOf(workload)} has no container "${stray.container}", so ${scaler} cannot work out utilisation and ${consequenceFor(metrics)}`,
      fix: `in ${stray.path} of ${nameOf(autoscaler)}, name one of its containers: ${someOf(
        pod.containers.map(({ spec }) => spec.name),
        5,
      )}`,
      certainty: 'pending',
      identity: `${workload.metadata.name} has no ${stray.container}`,
    };
  }

  for (const target of metrics.targets) {
    const slot = { bound: 'requests', resource: target.resource } as const;
    const lacking = lackingRequests(pod, target);
    const [first] = lacking;
    if (!first) continue;

    const mutator = unknown ? 'a LimitRange or a webhook' : possibleMutator(context, pod);
    const meshDoubt = lacking.every(({ injectedBy }) => injectedBy) ? pod.doubt : undefined;
    const doubt = meshDoubt ?? (mutator && `it is set by ${mutator}`);
    const steps = lacking.map((container) =>
      settingAmounts(pod, container, [suggestionFor(container, slot, ranges)]),
    );
    const containers = someOf(lacking.map(nameOfContainer)) + (isOnWorkload ? '' : ` of ${nameOf(workload)}`);
    yield {
      path: isOnWorkload ? resourcesPath(pod, first) : target.path,
      message:
        `${containers} ${lacking.length > 1 ? 'have' : 'has'} no ${target.resource} request, so ` +
        `${scaler} cannot work out utilisation and ` +
        `${consequenceFor(metrics)}${unless(doubt)}`,
      fix: isOnWorkload ? steps : editOf(workload, steps),
      certainty: doubt ? 'likely' : 'pending',
      identity: `${workload.metadata.name} ${target.resource} ${target.container}`,
    };
  }
}

/** An autoscaler that cannot read one metric still scales up on its others, but not down. */
function consequenceFor({ count }: Metrics): string {
  return count > 1 ? 'will never scale down' : 'will never scale';
}
