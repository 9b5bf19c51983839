import { AT_ADMISSION } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import type { Step } from '../../engine/fix.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import type { Unknown } from '../../facts/source.ts';
import { inSource } from '../../graph/references/sources.ts';
import { SERVING } from '../../graph/selection/backwards.ts';
import { type Candidate, selected } from '../../graph/selection/candidates.ts';
import { firstLookAt, resolveSelector, SELECTOR_NEEDS } from '../../graph/selection/resolve.ts';
import {
  BUDGET,
  isOwned,
  isService,
  leavesUnchanged,
  poolFor,
  selectingPartOf,
  type Selection,
  selectionOf,
  targetsOf,
  WITH_PORTS,
} from '../../graph/selection/selection.ts';
import { kindAndName } from '../../kube/object.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { exampleService } from './examples.ts';
import { nearlySelectedFaults, nearMissFault } from './near-miss-faults.ts';
import { contrast, matchesNothing, matching, selectorText } from './selector-text.ts';
import { SCRAPER_NEEDS, unloadedMonitor } from './unloaded-monitor.ts';

const ROWS = [...WITH_PORTS, BUDGET];

export const selectsNothing = defineRule({
  id: 'selects-nothing',
  defaultAction: 'warn',
  summary: 'A Service, monitor or disruption budget that will have no targets',
  explanation: `A Service whose selector matches no pod refuses every connection. A ServiceMonitor or PodMonitor that
matches nothing, or that no Prometheus selects, is never scraped. Neither gets an error or an Event. Workloads with
no replicas count as a match, and so do running pods, whoever made or labelled them.

A near miss is reported at once, to the selector or the workload, whichever is written last: a typo, labels that
are only on the workload itself, or other labels on the workload with the Service's name. Any other absence is
\`likely\`, and waits for the second look. For a disruption budget, and with no cluster, only near misses count.

The check is undecided if a label names a custom resource, its kind or its operator, or is one that an election or
a script sets, such as \`role: master\`. Objects with an owner and ExternalName Services are left alone.`,
  examples: {
    failing: exampleService('wbe'),
    passing: exampleService('web'),
    cluster: exampleDeployment(PLAIN_CONTAINER),
  },
  targets: [...targetsOf(ROWS), ...SERVING],
  comparesObjects: true,
  ignoresImages: true,
  needs: [...SELECTOR_NEEDS, ...SCRAPER_NEEDS, ...ROWS.map(({ fact }) => fact)],
  *check(context) {
    const selection = selectionOf(context.object, ROWS);
    if (!selection || isOwned(context.object)) return;
    yield* unloadedMonitor(context);
    if (leavesUnchanged(context, selectingPartOf)) return;
    const look = firstLookAt(context, selection);
    if (look === 'mistake') yield* faultsOf(context, selection);
    if (look === 'nothing yet') yield* context.unlessTooSoon(() => faultsOf(context, selection));
  },
  // A scan and the second look meet the selector itself.
  checks: [{ runsIn: [...AT_ADMISSION, 'check'], check: (context) => nearlySelectedFaults(context, ROWS) }],
});

function faultsOf(context: Context, selection: Selection): (Fault | Unknown)[] {
  const answer = resolveSelector(context, selection);
  if (answer.is === 'near-miss') return [nearMissFault(context, selection, answer)];
  if (answer.is === 'found' || selection.onlyNearMiss) return [];
  if (answer.is !== 'absent') return [answer.why];
  const { hint, fix } = adviceOn(context, selection, answer.closest);
  return [
    {
      path: 'spec.selector',
      message: `${matchesNothing(selection)}${hint ? ` (${hint})` : ''}, so ${selection.consequence}`,
      fix: inSource(context, fix),
      // Its pods may be made on demand, or belong to a component that is turned off.
      certainty: 'likely',
      identity: selectorText(selection.written),
    },
  ];
}

function adviceOn(context: Context, selection: Selection, meant?: Candidate): { hint?: string; fix: Step[] } {
  const { of, owner, selector, places } = selection;
  const { namespace } = owner.metadata;
  const deploy = { or: `deploy the ${of}s that it is for` };
  const steps = meant ? matching(selection, meant, owner) : [];
  if (meant && steps.length > 0) return { hint: contrast(selection, { meant }), fix: [...steps, deploy] };

  const [far] = selected(poolFor(context, { of, places: [undefined] }), selector);
  const labelled = of === 'pod' ? "a workload's pod template" : 'a Service';
  if (!far) return { fix: [`set spec.selector to the labels of ${labelled}`, deploy] };
  const there = far.object.metadata.namespace;
  return {
    hint: `${kindAndName(far.object, namespace)} matches, in another namespace`,
    fix: isService(owner)
      ? [
          { in: ['metadata'], set: { namespace: there } },
          { or: `deploy the workload to namespace "${namespace}"` },
        ]
      : [{ in: ['spec', 'namespaceSelector'], set: { matchNames: [...new Set([...places, there])] } }],
  };
}
