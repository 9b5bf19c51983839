import type { Rule } from '../../engine/rule.ts';
import { olmPrerequisites } from './olm-prerequisites.ts';

export const OPERATOR_RULES: readonly Rule[] = [olmPrerequisites];
