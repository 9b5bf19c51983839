import type { Fault } from '../../engine/finding.ts';

/** A version on its way out, as seen from the target. Both API rules report from this. */
export interface Retirement extends Pick<Fault, 'message' | 'fix' | 'edits'> {
  stage: 'deprecated' | 'removed';
  /** The cluster serves nothing yet that its author could move to. */
  hasNoWayOut?: boolean;
}
