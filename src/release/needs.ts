import type { Need } from '../facts/fact.ts';
import type { Target } from '../engine/rule.ts';
import { RULES } from '../rules/index.ts';

const HOLDS_SECRETS = new Set(['secrets', 'configmaps']);

function isJudgedOnUpdate({ group, resource, operations, webhook }: Target): boolean {
  if (webhook === 'none' || (group === '' && HOLDS_SECRETS.has(resource))) return false;
  return operations?.includes('UPDATE') ?? true;
}

/** The kinds that the gate may `get`, to ratchet an object that it would otherwise deny. */
export const RATCHETED_KINDS: readonly Target[] = [
  ...new Map(
    RULES.flatMap((rule) => rule.targets)
      .filter(isJudgedOnUpdate)
      .map((target) => [`${target.kind}.${target.group}`, target]),
  ).values(),
];

export const RELEASE_GATE_NEEDS: readonly Need[] = [
  {
    id: 'release-objects',
    grants: RATCHETED_KINDS.map(({ group, resource }) => ({ group, resource, verbs: ['get'] })),
  },
];
