import type { Rule } from '../../engine/rule.ts';
import { removedApi } from './removed-api.ts';

export const API_RULES: readonly Rule[] = [removedApi];
