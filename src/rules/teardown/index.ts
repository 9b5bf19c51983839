import type { Rule } from '../../engine/rule.ts';

export const TEARDOWN_RULES: readonly Rule[] = [];
