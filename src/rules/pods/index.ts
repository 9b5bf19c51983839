import type { Rule } from '../../engine/rule.ts';
import { podSecurity } from './pod-security.ts';
import { pspAccess } from './psp-access.ts';

export const POD_RULES: readonly Rule[] = [pspAccess, podSecurity];
