// Updates that ask for nothing new, or only for less.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type KubeObject } from '../kube/object.ts';
import type { Write } from './write.ts';

const specOf = ({ spec }: KubeObject): Record<string, unknown> => (isRecord(spec) ? spec : {});

/** A write to `/scale`. Only a rule that names that subresource is shown one, and it is never refused. */
export function isScaling({ request }: Write): boolean {
  return request?.subresource === 'scale';
}

/** A write to a subresource such as `/status`, or an update that only changes status or drops a finalizer. */
export function onlyUpdatesStatus(write: Write): boolean {
  const { object, oldObject: old, request } = write;
  if (request?.subresource && !isScaling(write)) return true;
  if (!old) return false;
  const dropsFinalizer = (object.metadata.finalizers?.length ?? 0) < (old.metadata.finalizers?.length ?? 0);
  return (dropsFinalizer || !isDeepStrictEqual(object.status, old.status)) && asksForNoMore(object, old);
}

/** An update that scales down or suspends, and asks for nothing more. It is never refused. */
export function onlyScalesDown({ object, oldObject: old }: Write): boolean {
  if (!old) return false;
  const [spec, oldSpec] = [specOf(object), specOf(old)];
  const scalesDown =
    isLess(spec.replicas, oldSpec.replicas) ||
    isLess(spec.parallelism, oldSpec.parallelism) ||
    (spec.suspend === true && oldSpec.suspend !== true);
  return scalesDown && asksForNoMore(object, old);
}

/** An update that leaves a workload's spec as it was, but for its images. */
export function onlyChangesImages({ group, object, oldObject }: Write): boolean {
  return group === 'apps' && oldObject !== undefined && differsOnlyInImages(object.spec, oldObject.spec);
}

/** Whether two parsed values are equal but for their images. Far quicker than Node's own deep comparison. */
function differsOnlyInImages(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one)) {
    return (
      Array.isArray(other) &&
      one.length === other.length &&
      one.every((item, index) => differsOnlyInImages(item, other[index]))
    );
  }
  if (!isRecord(one) || !isRecord(other)) return false;
  for (const key in one) {
    const isImage = key === 'image' && typeof one[key] === 'string';
    if (!isImage && !differsOnlyInImages(one[key], other[key])) return false;
  }
  for (const key in other) if (!Object.hasOwn(one, key)) return false;
  return true;
}

function isLess(count: unknown, other: unknown): boolean {
  return typeof count === 'number' && typeof other === 'number' && count < other;
}

function asksForNoMore(object: KubeObject, old: KubeObject): boolean {
  return !isLess(specOf(old).replicas, specOf(object).replicas) && sameIntent(object, old);
}

function sameIntent(object: KubeObject, old: KubeObject): boolean {
  const intent = ({ metadata, status, spec, ...content }: KubeObject): unknown => {
    const { replicas, parallelism, suspend, ...restOfSpec } = isRecord(spec) ? spec : {};
    return [content, restOfSpec, metadata.labels];
  };
  return isDeepStrictEqual(intent(object), intent(old));
}
