import type { Rule } from '../../engine/rule.ts';

export const SIDECAR_RULES: readonly Rule[] = [];
