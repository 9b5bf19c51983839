// The requests and limits that a container ends up with.
import type { V1PodSpec } from '@kubernetes/client-node';
import type { LimitRange, LimitRangeItem } from '../../../facts/resource-limits.ts';
import { own } from '../../../kube/object.ts';
import { parseQuantity } from '../../../kube/quantity.ts';
import type { PodContainer } from '../effective-pod.ts';

export type Amount = string | number;
type Bound = 'requests' | 'limits';

/** One field of a container's `resources`, such as `requests.cpu`. */
export interface Slot {
  bound: Bound;
  resource: string;
}

export function nameOfSlot({ bound, resource }: Slot): string {
  return `${bound}.${resource}`;
}

export function exceeds(first: Amount | undefined, second: Amount | undefined): boolean {
  return (parseQuantity(first) ?? NaN) > (parseQuantity(second) ?? NaN);
}

export function writtenAmount({ spec }: PodContainer, { bound, resource }: Slot): Amount | undefined {
  return own(spec.resources?.[bound], resource) ?? undefined;
}

/** The API server fills a LimitRange's own gaps: `default` from `max`, `defaultRequest` from that or `min`. */
function defaultOf(item: LimitRangeItem, { bound, resource }: Slot): Amount | undefined {
  const limit = own(item.default, resource) ?? own(item.max, resource);
  const amount =
    bound === 'limits' ? limit : (own(item.defaultRequest, resource) ?? limit ?? own(item.min, resource));
  return amount ?? undefined;
}

export function defaultsOf(ranges: readonly LimitRange[], slot: Slot): Amount[] {
  return ranges.flatMap(({ spec }) => spec?.limits?.flatMap((item) => defaultOf(item, slot) ?? []) ?? []);
}

/** A request defaults to the container's own limit, and only then to a LimitRange's default. */
export function amountOf(
  container: PodContainer,
  slot: Slot,
  ranges: readonly LimitRange[],
): Amount | undefined {
  return (
    writtenAmount(container, slot) ??
    writtenAmount(container, { ...slot, bound: 'limits' }) ??
    defaultsOf(ranges, slot)[0]
  );
}

/** Resources for the pod as a whole excuse its containers, from quotas and from the autoscaler. */
export function hasPodLevelResources({ resources }: V1PodSpec): boolean {
  return Object.keys({ ...resources?.requests, ...resources?.limits }).length > 0;
}
