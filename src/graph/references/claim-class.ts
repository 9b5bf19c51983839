import type { Facts } from '../../engine/facts.ts';
import { type Claim, type StorageClass, storageClasses } from '../../facts/claims.ts';
import { isDefaultClass } from './ingresses.ts';

/** The class that a claim names, or else the cluster's only default. It takes a projection, and needs `storageClasses`. */
export function storageClassOf({ spec }: Claim, facts: Facts): StorageClass | undefined {
  const name = spec?.storageClassName;
  if (typeof name === 'string') return name === '' ? undefined : facts.get(storageClasses, name);
  const defaults = facts.list(storageClasses).filter(isDefaultClass);
  return defaults.length === 1 ? defaults[0] : undefined;
}

/** Whether a class's volumes have to be made by a person. */
export function isMadeByHand(provisioner: string | undefined): boolean {
  return provisioner === undefined || provisioner === 'kubernetes.io/no-provisioner';
}
