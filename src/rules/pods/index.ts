import type { Rule } from '../../engine/rule.ts';

export const POD_RULES: readonly Rule[] = [];
