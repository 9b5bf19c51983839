import type { Need } from '../facts/fact.ts';
import { namespaces } from '../facts/namespaces.ts';
import { RULES } from './index.ts';

/** All that Toerail may ask of a cluster. The engine itself reads namespaces, for a policy's overrides. */
export const NEEDS: readonly Need[] = [...new Set([namespaces, ...RULES.flatMap((rule) => rule.needs)])];
