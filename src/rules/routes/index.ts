import type { Rule } from '../../engine/rule.ts';

export const ROUTE_RULES: readonly Rule[] = [];
