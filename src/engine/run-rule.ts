import { Unknown } from '../facts/source.ts';
import type { Fault } from './finding.ts';
import type { Context, Rule } from './rule.ts';

/** Past this many faults in one object, more would help nobody and only cost time. */
const MOST_FAULTS = 100;

export interface Run {
  faults: Fault[];
  unknown?: Unknown;
}

/** Runs a rule once. Whatever it throws makes it undecided, and harms nothing else. */
export function runRule(rule: Rule, context: Context): Run {
  const run: Run = { faults: [] };
  try {
    for (const result of rule.check(context)) {
      if (result instanceof Unknown) run.unknown ??= result;
      else if (run.faults.push(result) === MOST_FAULTS) break;
    }
  } catch (thrown) {
    run.unknown = thrown instanceof Unknown ? thrown : new Unknown(describeFailure(thrown));
  }
  return run;
}

function describeFailure(thrown: unknown): string {
  // Only a TypeError's text is sure to name code and not to quote the object.
  if (thrown instanceof TypeError) return `a field does not have its usual type (${thrown.message})`;
  return `the rule failed (${thrown instanceof Error ? thrown.name : typeof thrown})`;
}
