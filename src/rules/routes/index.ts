import type { Rule } from '../../engine/rule.ts';
import { routeWeights } from './route-weights.ts';

export const ROUTE_RULES: readonly Rule[] = [routeWeights];
