import type { Context } from '../../../engine/rule.ts';
import { injectionsInto } from '../../sidecars/injection.ts';
import { type EffectivePod, withInjected } from '../effective-pod.ts';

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
