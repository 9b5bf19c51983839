import type { Rule } from '../../engine/rule.ts';

export const API_RULES: readonly Rule[] = [];
