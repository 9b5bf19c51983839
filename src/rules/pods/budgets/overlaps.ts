// The eviction API refuses a pod that two budgets select, whatever either of them allows.
import { isJudgedToo } from '../../../delivery/together.ts';
import type { Fault } from '../../../engine/finding.ts';
import type { Context } from '../../../engine/rule.ts';
import { type Budget, disruptionBudgets } from '../../../facts/scaling.ts';
import type { ObjectSet } from '../../../facts/object-set.ts';
import { groupBy, memoized } from '../../../kube/indexing.ts';
import { byLabels } from '../../../kube/label-indexes.ts';
import { controllerOf, nameOf } from '../../../kube/object.ts';
import { selects } from '../../../kube/selector.ts';
import { budgetsFor, selectsNothing } from '../../../model/scaling/budgets.ts';
import { outsideOf } from '../../../model/scaling/neighbours.ts';

const byMatchLabels = byLabels(({ spec }: Budget) => spec?.selector?.matchLabels);

/**
 * Comparing every pair would be quadratic, and budgets with equal selectors give equal answers. So of each such group
 * this keeps the first by name, and two each of those that an operator owns and of those outside the batch, which
 * report nothing themselves. It takes two because one may be the budget that is being judged.
 */
const representativesOf = memoized((batch: ObjectSet) =>
  memoized((all: readonly Budget[]) => {
    const groups = groupBy(all, ({ apiVersion, spec }) => JSON.stringify([apiVersion, spec?.selector]));
    const outside = new Set(outsideOf(batch, all));
    const kept = [...groups.values()].flatMap((same) => [
      same.reduce((first, next) => ((next.metadata.name ?? '') < (first.metadata.name ?? '') ? next : first)),
      ...same.filter((budget) => controllerOf(budget)).slice(0, 2),
      ...same.filter((budget) => outside.has(budget)).slice(0, 2),
    ]);
    return [...new Set(kept)];
  }),
);

/** Whether the selectors alone show that one budget selects every pod of another. */
function encloses(outer: Budget, inner: Budget): boolean {
  const selector = outer.spec?.selector;
  // A pod may have further labels, by which NotIn or DoesNotExist would leave it out.
  const excludes = selector?.matchExpressions?.some(
    ({ operator }) => operator !== 'In' && operator !== 'Exists',
  );
  if (excludes || selectsNothing(outer) || selectsNothing(inner)) return false;
  return selects(selector, inner.spec?.selector?.matchLabels);
}

/** Another budget on the same pods. Of two that are judged together, the narrower or else the later reports it. */
export function overlapping(budget: Budget, context: Context): Budget | undefined {
  const { objects } = context.facts.listSoFar(disruptionBudgets, context.write.namespace);
  const all = representativesOf(context.batch)(objects);
  const { name = '' } = budget.metadata;
  const { selector } = budget.spec ?? {};
  return [...budgetsFor(all, selector?.matchLabels), ...byMatchLabels(all, selector)].find((other) => {
    const otherName = other.metadata.name ?? '';
    if (otherName === name) return false;
    const [isInside, isAround] = [encloses(other, budget), encloses(budget, other)];
    if (controllerOf(other) || !isJudgedToo(context, disruptionBudgets, otherName))
      return isInside || isAround;
    return isInside && (!isAround || name > otherName);
  });
}

export function overlapFault(other: Budget): Fault {
  return {
    path: 'spec.selector',
    message:
      `${nameOf(other)} selects some of the same pods, and a pod with two budgets cannot be evicted, ` +
      'so node drains and cluster upgrades will hang',
    fix: 'delete one of the budgets, or narrow the selectors until no pod matches both',
    // A budget that is being renamed overlaps its old self until that is pruned.
    certainty: 'likely',
  };
}
