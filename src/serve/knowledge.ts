import type { EventRequest } from '../cluster/events.ts';
import type { Policy } from '../engine/policy.ts';
import type { FactSource } from '../facts/source.ts';
import type { Release } from '../kube/release.ts';
import type { PolicyHome } from '../webhook/review-policy.ts';

/** What a running server knows, whether from a cluster or from files. */
export interface Knowledge {
  policy(): Policy | undefined;
  /** What is still missing for a verdict to be right. */
  waitingFor(): string | undefined;
  clusterVersion(): Release | undefined;
  sourceUntil(deadline: number): FactSource;
  gapsIn: PolicyHome['gapsIn'];
  recordEvent(this: void, event: EventRequest): void;
}

export function fixedKnowledge(policy: Policy, source: FactSource, clusterVersion?: Release): Knowledge {
  return {
    policy: () => policy,
    waitingFor: () => undefined,
    clusterVersion: () => clusterVersion,
    sourceUntil: () => source,
    gapsIn: () => Promise.resolve([]),
    recordEvent: () => {},
  };
}
