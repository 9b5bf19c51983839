import type { Rule } from '../../engine/rule.ts';

export const ARGOCD_RULES: readonly Rule[] = [];
