// An Argo CD Application may deploy only where its project allows.
import type { Fault } from '../../engine/finding.ts';
import { editOf } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import type { AppProject, Destination } from '../../facts/app-projects.ts';
import { childOf } from '../../kube/edits.ts';
import { matchesGlob } from '../../util/glob.ts';
import { someOf } from '../../util/phrases.ts';

const IN_CLUSTER = { server: 'https://kubernetes.default.svc', name: 'in-cluster' };

/** A pattern that starts with `!` forbids what it matches. */
const allows = (pattern = '', text = ''): boolean =>
  pattern.startsWith('!') ? !matchesGlob(pattern.slice(1), text) : matchesGlob(pattern, text);

/** Only Argo CD knows which name goes with which address, except for its own cluster. */
function mayReach(allowed: Destination, wanted: Destination): boolean {
  const isOwn = wanted.server === IN_CLUSTER.server || wanted.name === IN_CLUSTER.name;
  const { server, name } = { ...(isOwn && IN_CLUSTER), ...wanted };
  return (
    (allowed.server !== undefined && (server === undefined || allows(allowed.server, server))) ||
    (allowed.name !== undefined &&
      (name === undefined || wanted.name === undefined || allows(allowed.name, name)))
  );
}

export function forbiddenDestinationFault(project: AppProject, context: Context): Fault | undefined {
  const wanted = childOf(context.object.spec, 'destination') as Destination | undefined;
  const allowed = project.spec?.destinations ?? [];
  // A global project may add destinations, and a pattern with braces or brackets is more than a glob.
  if (
    !wanted?.namespace ||
    allowed.length === 0 ||
    /[{[]/.test(allowed.map(({ namespace }) => namespace).join())
  )
    return undefined;
  if (allowed.some((one) => mayReach(one, wanted) && allows(one.namespace, wanted.namespace)))
    return undefined;
  const namespaces = someOf([...new Set(allowed.flatMap(({ namespace }) => namespace ?? []))], 5);
  return {
    path: 'spec.destination',
    message: `AppProject "${project.metadata.name}" does not allow namespace ${wanted.namespace} of that cluster (it names ${namespaces}), so Argo CD never syncs the Application`,
    fix: [
      editOf(project, { in: ['spec', 'destinations'], append: [wanted], length: allowed.length }),
      { or: 'use a project or a destination that is allowed' },
    ],
    certainty: 'likely',
  };
}
