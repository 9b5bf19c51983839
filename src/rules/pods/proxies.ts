import type { Context } from '../../engine/rule.ts';
import { Unknown } from '../../facts/source.ts';
import { injectionsInto } from '../sidecars/injection.ts';
import { type EffectivePod, type PodContainer, withInjected } from './effective-pod.ts';

export interface MeshedPod {
  pod: EffectivePod;
  /** Completes "unless ...": why the injected containers may not be as predicted. */
  doubt?: string;
}

/** The pod with what its meshes inject. Needs `INJECTION_NEEDS`, and may look something up. */
export function withProxies(context: Context, written: EffectivePod): MeshedPod {
  const { prefix, spec, labels, annotations } = written;
  const meshed: MeshedPod = { pod: written };
  for (const injection of injectionsInto(context, { prefix, spec, metadata: { labels, annotations } })) {
    meshed.pod = withInjected(meshed.pod, injection, injection.mesh.name);
    meshed.doubt ??=
      injection.mayBeSkipped ?? (injection.mayDiffer && `${injection.mesh.name} is set up otherwise`);
  }
  return meshed;
}

/** Istio takes a container of its own name as overrides, and supplies the rest. */
export function isCompletedByIstio(container: PodContainer | undefined): boolean {
  return container !== undefined && /^istio-(proxy|init|validation)$/.test(container.spec.name);
}

/** The template's own containers as Istio completes them, each in its place. Undefined if there is nothing to add. */
export function withCompleted(context: Context, written: EffectivePod): MeshedPod | undefined {
  if (!written.containers.some(isCompletedByIstio)) return undefined;
  const meshed = context.facts.attempt(() => withProxies(context, written));
  if (meshed instanceof Unknown || meshed.pod === written) return undefined;
  const containers = written.containers.map((container) => ({
    ...container,
    spec: meshed.pod.containers.find(({ spec }) => spec.name === container.spec.name)?.spec ?? container.spec,
  }));
  return { pod: { ...written, containers }, doubt: meshed.doubt };
}
