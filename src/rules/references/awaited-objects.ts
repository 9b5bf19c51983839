// An object that arrives after what names it. Its write completes the fault, so its writer hears of it.
import { isMadeByController } from '../../delivery/controllers.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf } from '../../engine/fix.ts';
import type { Context, Target } from '../../engine/rule.ts';
import { type Dependent, dependentsOf } from '../../graph/references/dependents.ts';
import { pointingAt, quoted } from '../../graph/references/edits.ts';
import { correcting, offeredBy } from '../../graph/references/lacking-parts.ts';
import { partsLacking, targetAt } from '../../graph/references/targets.ts';
import { bestGuessFor } from '../../graph/typos.ts';
import { naming } from './changes.ts';

/** The other kinds that references lead to are sent to the webhook already. */
export const AWAITED_TARGETS: readonly Target[] = [
  { group: '', kind: 'ConfigMap', resource: 'configmaps', operations: ['CREATE'] },
];

export function* awaitedObjectFaults(context: Context): Iterable<Fault> {
  const { write, object, facts } = context;
  if (write.operation !== 'CREATE' || isMadeByController(write)) return;
  // What cannot be read now is still reported at the second look of the object that holds the name.
  const waiting = (names: 'own' | 'typos'): Dependent[] =>
    facts.ifKnown(() => dependentsOf(context, ({ onlyNearMiss }) => !onlyNearMiss, names)) ?? [];

  const named = waiting('own');
  for (const dependent of named) {
    const { parts, row, to } = dependent.reference;
    const target = to.fact?.project(object) ?? object;
    for (const part of partsLacking(target, parts, dependent.object, facts)) {
      const offered = offeredBy(target, part);
      const guess = bestGuessFor(String(part.value), offered.map(String));
      const right = offered.find((value) => String(value) === guess);
      const add = `add the ${part.what} ${quoted(part.value)} here`;
      // One that is shipped empty is there to be filled.
      if (offered.length === 0) continue;
      yield {
        path: part.what === 'key' ? 'data' : 'spec.ports',
        message: `there is no ${part.what} ${quoted(part.value)}, which ${naming([dependent.object], write.namespace)} names, so ${row.consequence}`,
        fix: right === undefined ? add : [editOf(dependent.object, correcting(part, right)), { or: add }],
        certainty: 'pending',
      };
    }
  }
  if (named.length > 0) return;

  for (const dependent of waiting('typos')) {
    const { reference } = dependent;
    const { to, name = '', namespace, row } = reference;
    if (targetAt({ to, name, namespace }, facts) !== undefined) continue;
    yield {
      path: 'metadata.name',
      message: `${naming([dependent.object], write.namespace)} names ${to.kind} ${quoted(name)}, which does not exist and is nearly this name, so ${row.consequence}`,
      fix: editOf(dependent.object, pointingAt({ to, name: write.name, sign: 'typo' }, [reference], context)),
      certainty: 'likely',
    };
  }
}
