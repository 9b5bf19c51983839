// Which meshes would inject into a pod template, and what they add. The pod rules build on this too.
import type { Context } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import {
  istioDefaultConfigs,
  istioRevisionConfigs,
  linkerdConfigs,
  ociConfigs,
} from '../../facts/injector-configs.ts';
import { crds } from '../../facts/crds.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { ociBindings, serviceSelectors } from '../../facts/oci-bindings.ts';
import { Unknown } from '../../facts/source.ts';
import { mutatingWebhooks } from '../../facts/webhooks.ts';
import type { Metadata } from '../../kube/object.ts';
import type { PodTemplate } from '../../kube/workload.ts';
import { entryOf, IncomingPod } from './incoming-pod.ts';
import { injectorsOf } from './injectors.ts';
import { istio } from './istio/mesh.ts';
import { linkerd } from './linkerd/mesh.ts';
import type { Injection, Mesh } from './mesh.ts';
import { oci } from './oci/mesh.ts';

export const MESHES: readonly Mesh[] = [istio, linkerd, oci];

/** What a rule declares in order to call `injectionsInto`. */
export const INJECTION_NEEDS: readonly Need[] = [
  namespaces,
  mutatingWebhooks,
  crds,
  istioDefaultConfigs,
  istioRevisionConfigs,
  linkerdConfigs,
  ociConfigs,
  ociBindings,
  serviceSelectors,
];

/** Whether any of a mesh's switches is there, in the right field or the wrong one. */
export function hasSwitch(mesh: Mesh, metadata: Metadata): boolean {
  return mesh.switches.some(
    ({ key }) => (entryOf(metadata, 'labels', key) ?? entryOf(metadata, 'annotations', key)) !== undefined,
  );
}

/** The meshes of which there is any sign. With none, an unknown cluster is no reason to be undecided. */
export function meshesAround(pod: IncomingPod): Mesh[] {
  const { facts, object } = pod.context;
  const namespace = facts.attempt(() => pod.namespace);
  const canSeeInjectors = !(facts.attempt(() => facts.list(mutatingWebhooks)) instanceof Unknown);
  return MESHES.filter(
    (mesh) =>
      hasSwitch(mesh, pod.metadata) ||
      hasSwitch(mesh, object.metadata) ||
      pod.container(mesh.proxy) !== undefined ||
      (!(namespace instanceof Unknown) && hasSwitch(mesh, namespace)) ||
      (canSeeInjectors && injectorsOf(mesh, facts).length > 0),
  );
}

/**
 * What will be added to the pods of a template in the subject's namespace. Nothing for a Pod that is past
 * injection. It may look something up, so ask only once the answer matters.
 */
export function injectionsInto(context: Context, template: PodTemplate): Injection[] {
  const pod = new IncomingPod(context, template);
  if (pod.isPastInjection) return [];
  const injections = meshesAround(pod).flatMap((mesh) => mesh.injection(pod) ?? []);
  // Istio's configuration sorts first, and Linkerd then skips the pod.
  const hasIstio = injections.some(({ mesh }) => mesh === istio);
  return hasIstio ? injections.filter(({ mesh }) => mesh !== linkerd) : injections;
}
