import type { Rule } from '../../engine/rule.ts';
import { sidecarInjection } from './sidecar-injection.ts';
import { sidecarPrivileges } from './sidecar-privileges.ts';

export const SIDECAR_RULES: readonly Rule[] = [sidecarInjection, sidecarPrivileges];
