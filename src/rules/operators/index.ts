import type { Rule } from '../../engine/rule.ts';

export const OPERATOR_RULES: readonly Rule[] = [];
