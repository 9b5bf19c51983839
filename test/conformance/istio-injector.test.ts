import t from 'tap';
import { judge } from '../support/judge.ts';
import { DECISIONS, INSTALLED, NEW, POD_LABELS, realInjectors } from '../support/mesh/istio-table.ts';
import {
  ENFORCE,
  ISTIO_CNI,
  ISTIO_ON,
  istioSettings,
  labelled,
  namespace,
  REVISION,
} from '../support/mesh/manifests.ts';
import { needsShared } from '../support/shared.ts';

const REVISIONS = ['default', NEW];

/** Each revision in turn is the only one without CNI, so a refusal under `baseline` shows which one injects. */
async function decisions(injectors: object[], namespaceLabels: object) {
  const row: string[] = [];
  for (const podLabels of POD_LABELS) {
    const verdicts = new Set<string>();
    for (const suspect of REVISIONS) {
      const settings = REVISIONS.map((revision) =>
        istioSettings(revision === suspect ? {} : ISTIO_CNI, {}, revision),
      );
      const cluster = [injectors, settings, namespace({ ...namespaceLabels, [ENFORCE]: 'baseline' })];
      const { findings, undecided } = await judge(labelled(podLabels), { cluster, clusterVersion: '1.34' });
      for (const { reason } of undecided) verdicts.add(reason);
      for (const { rule, action } of findings) {
        if (action === 'deny') verdicts.add(rule === 'sidecar-privileges' ? suspect : '!');
      }
    }
    row.push([...verdicts].join() || '-');
  }
  return row;
}

t.test("Istio's own webhook configurations give its decision table", needsShared(), async (t) => {
  const injectors = realInjectors(...INSTALLED);
  for (const [labels, row] of DECISIONS)
    t.same(await decisions(injectors, labels), row, JSON.stringify(labels));

  const everywhere = realInjectors('default-all-namespaces');
  t.same(await decisions(everywhere, {}), ['default', 'default', '!', '!', '-'], 'enableNamespacesByDefault');
  t.same(await decisions(everywhere, { 'istio-injection': 'disabled' }), ['-', '-', '-', '-', '-']);

  const revisionOnly = realInjectors(`revision-${NEW}`);
  t.same(await decisions(revisionOnly, ISTIO_ON), ['!', '!', '!', '!', '-'], 'no default without a tag');
  t.same(await decisions(revisionOnly, {}), ['-', '!', NEW, '!', '-']);

  const tagged = [...revisionOnly, ...realInjectors('tag-default')];
  t.same(await decisions(tagged, ISTIO_ON), [NEW, NEW, NEW, NEW, '-'], 'the tag "default"');
  t.same(await decisions(tagged, { [REVISION]: 'default' }), [NEW, NEW, NEW, NEW, '-']);
  t.same(await decisions(tagged, {}), ['-', NEW, NEW, '!', '-']);
});
