// What a LimitRange refuses in a container, and what its defaults make invalid.
import type { LimitRange } from '../../../facts/resource-limits.ts';
import type { EffectivePod, PodContainer } from '../effective-pod.ts';
import type { Violation } from '../violation.ts';
import { type Amount, defaultsOf, exceeds, nameOfSlot, type Slot, writtenAmount } from './amounts.ts';
import { type Change, nameOfContainer, resourcesPath, settingAmounts } from './fixes.ts';

interface Misfit {
  clause: string;
  changes: Change[];
}

export function* limitRangeViolations(pod: EffectivePod, ranges: readonly LimitRange[]): Iterable<Violation> {
  for (const container of pod.containers) {
    const misfits = (['requests', 'limits'] as const).flatMap((bound) =>
      Object.keys(container.spec.resources?.[bound] ?? {}).flatMap(
        (resource) => misfitOf(container, { bound, resource }, ranges) ?? [],
      ),
    );
    if (misfits.length === 0) continue;
    yield {
      path: resourcesPath(pod, container),
      problem: `${nameOfContainer(container)} has ${misfits.map(({ clause }) => clause).join(', and ')}`,
      fix: settingAmounts(
        pod,
        container,
        misfits.flatMap(({ changes }) => changes),
      ),
      container,
    };
  }
}

function misfitOf(container: PodContainer, slot: Slot, ranges: readonly LimitRange[]): Misfit | undefined {
  const written = writtenAmount(container, slot);
  if (written === undefined) return undefined;
  const broken = brokenBound(written, slot.resource, ranges);
  const amount = broken?.amount ?? written;

  // Which of several defaults a pod gets is left to chance, so all of them must be too low.
  const limit: Slot = { ...slot, bound: 'limits' };
  const defaults = writtenAmount(container, limit) === undefined ? defaultsOf(ranges, limit) : [];
  const outgrowsDefault = defaults.length > 0 && defaults.every((byDefault) => exceeds(amount, byDefault));
  if (!broken && !outgrowsDefault) return undefined;

  const how = broken?.how ?? `above the limit of ${defaults[0]} that a LimitRange gives it`;
  return {
    clause: `${nameOfSlot(slot)}: ${written}, ${how}`,
    changes: [...(broken ? [{ ...slot, amount }] : []), ...(outgrowsDefault ? [{ ...limit, amount }] : [])],
  };
}

function brokenBound(
  amount: Amount,
  resource: string,
  ranges: readonly LimitRange[],
): { how: string; amount: Amount } | undefined {
  for (const { metadata, spec } of ranges) {
    for (const item of spec?.limits ?? []) {
      const [min, max] = [item.min?.[resource], item.max?.[resource]];
      const where = `in LimitRange "${metadata.name}"`;
      if (max !== undefined && exceeds(amount, max))
        return { how: `above the max of ${max} ${where}`, amount: max };
      if (min !== undefined && exceeds(min, amount))
        return { how: `below the min of ${min} ${where}`, amount: min };
    }
  }
  return undefined;
}
