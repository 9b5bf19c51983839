import { isRecord, type KubeObject } from './object.ts';

/** The manifest as it was last given to a client-side apply. Empty if there is no readable record. */
export function lastApplied({ metadata }: KubeObject): Record<string, unknown> {
  try {
    const record = metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
    const applied: unknown = JSON.parse(record ?? '{}');
    return isRecord(applied) ? applied : {};
  } catch {
    return {};
  }
}
