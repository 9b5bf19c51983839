// A model of the order in which Argo CD syncs, from a reading of its source. It is not Argo CD, and it
// shares no code with the rules. It leaves out pruning, retries, failures, delete hooks and custom health.
const PHASES = ['PreSync', 'Sync', 'PostSync'];
const HELM_PHASES = {
  'pre-install': 'PreSync',
  'pre-upgrade': 'PreSync',
  'post-install': 'PostSync',
  'post-upgrade': 'PostSync',
};

export interface Scenario {
  /** `Kind/name` becomes healthy, or completes, only once these have. */
  waitsFor?: Record<string, string[]>;
  /** `Kind/name` can make no progress until these exist. A pod's ServiceAccount is implied. */
  needs?: Record<string, string[]>;
  /** Admission. It sees an object only when that is submitted, and its result is only stored. */
  admit?: (object: any) => unknown;
}

const idOf = ({ kind, metadata }: any) => `${kind}/${metadata.name}`;
const listed = (text = '') => text.split(',').map((item) => item.trim());

function tasksOf(object: any) {
  const annotations = object.metadata.annotations ?? {};
  const { 'argocd.argoproj.io/hook': argo, 'helm.sh/hook': helm } = annotations;
  const isHook = argo !== undefined || (helm !== undefined && helm !== 'crd-install');
  const own = listed(argo).filter((hook) => [...PHASES, 'SyncFail', 'Skip'].includes(hook));
  const hookPhases = own.length > 0 ? own : listed(helm).map((hook) => HELM_PHASES[hook]);
  const wave = [annotations['argocd.argoproj.io/sync-wave'], annotations['helm.sh/hook-weight'], 0]
    .map(Number)
    .find(Number.isInteger);
  return PHASES.flatMap((name, phase) =>
    (isHook ? hookPhases : ['Sync']).includes(name) ? [{ object, isHook, phase, wave }] : [],
  );
}

/** Runs a first, full sync. `stuckOn` is what it would wait for without end. */
export async function sync(rendered: any[], { waitsFor = {}, needs = {}, admit }: Scenario = {}) {
  let pending = rendered.flatMap(tasksOf).sort((a, b) => a.phase - b.phase || a.wave - b.wave);
  const submitted = new Map<string, any>();

  function isHealthy(id: string, waiting: string[] = []): boolean {
    const object = submitted.get(id);
    if (!object || waiting.includes(id)) return false;
    const account = object.spec?.template?.spec?.serviceAccountName ?? 'default';
    const required = [...(needs[id] ?? []), ...(account === 'default' ? [] : [`ServiceAccount/${account}`])];
    return (
      required.every((other) => submitted.has(other)) &&
      (waitsFor[id] ?? []).every((other) => isHealthy(other, [...waiting, id]))
    );
  }

  for (let isFirst = true; pending.length > 0; isFirst = false) {
    const group = pending.filter(({ phase, wave }) => phase === pending[0].phase && wave === pending[0].wave);
    pending = pending.slice(group.length);
    for (const { object } of group) {
      await admit?.(object);
      submitted.set(idOf(object), object);
    }
    const isLast = pending.length === 0;
    if (isLast && !group.some(({ isHook }) => isHook)) break;
    const awaited = isFirst && isLast ? group.filter(({ isHook }) => isHook) : group;
    const stuckOn = awaited.map(({ object }) => idOf(object)).filter((id) => !isHealthy(id));
    if (stuckOn.length > 0) return { stuckOn, submitted: [...submitted.keys()] };
  }
  return { stuckOn: [], submitted: [...submitted.keys()] };
}

/** CockroachDB's pods are ready only after its init Job, which needs them to have started. */
export const cockroachScenario = (release: string): Scenario => ({
  waitsFor: { [`StatefulSet/${release}`]: [`Job/${release}-init`] },
  needs: { [`Job/${release}-init`]: [`StatefulSet/${release}`] },
});
