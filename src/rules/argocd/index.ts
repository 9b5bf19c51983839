import type { Rule } from '../../engine/rule.ts';
import { argocdHook } from './argocd-hook.ts';
import { argocdHookOrder } from './argocd-hook-order.ts';
import { certificateDuration } from './certificate-duration.ts';

export const ARGOCD_RULES: readonly Rule[] = [argocdHook, argocdHookOrder, certificateDuration];
