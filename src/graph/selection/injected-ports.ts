// Ports that a pod will have and its template does not show.
import type { Context } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import { Unknown } from '../../facts/source.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { MUTATOR_NEEDS, possibleMutator } from '../../model/created-pod/mutators.ts';
import { INJECTION_NEEDS, injectionsInto } from '../../model/meshes/injection.ts';
import { effectivePod } from '../../model/pod/effective-pod.ts';

export const INJECTED_PORT_NEEDS: readonly Need[] = [...INJECTION_NEEDS, ...MUTATOR_NEEDS];

const PROXY_PORT = /^(http-envoy-prom|linkerd-(proxy|admin))$/;
/** `vault.hashicorp.com/agent-inject`, `sidecar.opentelemetry.io/inject`, `kuma.io/sidecar-injection` */
const ASKS_FOR_SIDECAR = /^[^/]+\/([\w.]+-)*(inject|injection|sidecars?)(-[\w-]+)?$|^dapr\.io\/enabled$/i;
const OF_A_KNOWN_MESH = /(istio|linkerd)\.io\//;

function about(context: Context, object: KubeObject): Context {
  return { ...context, object, write: { ...context.write, namespace: object.metadata.namespace } };
}

/** Whether the port is that of a proxy which a mesh will inject. */
export function isProxysPort(context: Context, workload: KubeObject, name: string): boolean {
  const template = PROXY_PORT.test(name) && podTemplateOf(workload);
  if (!template) return false;
  return injectionsInto(about(context, workload), template).length > 0;
}

/** The label or annotation that asks some other injector for a container, whose ports nobody can tell. */
export function sidecarRequest({ batch }: Context, workload: KubeObject): string | undefined {
  const { labels, annotations } = podTemplateOf(batch.whole(workload) ?? workload)?.metadata ?? {};
  return Object.entries({ ...labels, ...annotations }).find(
    ([key, value]) =>
      ASKS_FOR_SIDECAR.test(key) && !OF_A_KNOWN_MESH.test(key) && !/^(false|disabled)$/.test(value),
  )?.[0];
}

/** Names a webhook that might add a container unasked. */
export function possibleInjector(context: Context, workload: KubeObject): string | undefined {
  const pod = effectivePod(workload);
  const mutator = pod && context.facts.attempt(() => possibleMutator(about(context, workload), pod));
  return mutator instanceof Unknown ? undefined : mutator;
}
