import type { Fault } from '../../engine/finding.ts';
import type { Context } from '../../engine/rule.ts';
import type { Subject } from '../../engine/subject.ts';

/** A version on its way out, as seen from the target. Both API rules report from this. */
export interface Retirement extends Pick<Fault, 'message' | 'fix' | 'edits'> {
  stage: 'deprecated' | 'removed';
  /** The cluster serves nothing yet that its author could move to. */
  hasNoWayOut?: boolean;
}

export function faultOf(retirement: Retirement, context: Context): Fault {
  const { message, fix, edits } = retirement;
  const warnOnly = wouldDenialHarm(retirement, context);
  return { path: 'apiVersion', message, fix, edits, warnOnly, preexisting: wasWrittenSo(context.subject) };
}

export function isAtAdmission({ door }: Subject): boolean {
  return door === 'admission' || door === 'release';
}

function wouldDenialHarm({ hasNoWayOut }: Retirement, { subject, releaseGate, argocd }: Context): boolean {
  if (!isAtAdmission(subject)) return false;
  // What gets past the gate is a rollback, which must be able to bring old objects back.
  const isPastTheGate = subject.door === 'admission' && releaseGate && !argocd && isWrittenByHelm(subject);
  return hasNoWayOut === true || isPastTheGate;
}

/** Helm marks a release's objects and hooks, but not what it installs from crds/, which the gate never sees. */
function isWrittenByHelm({ object, request }: Subject): boolean {
  const { annotations } = object.metadata;
  const manager = request?.fieldManager ?? '';
  // Helm's field manager is the name of whichever program embeds it, and `helm template` keeps the hook mark.
  if (annotations?.['meta.helm.sh/release-name'] !== undefined) return !manager.startsWith('kubectl');
  return annotations?.['helm.sh/hook'] !== undefined && /helm/i.test(manager);
}

/** The old object arrives converted, so only its managedFields tell which version it was written in. */
function wasWrittenSo({ oldObject, apiVersion }: Subject): boolean {
  const writes = oldObject?.metadata.managedFields?.filter(({ subresource }) => !subresource) ?? [];
  return writes.length === 0 || writes.some((write) => write.apiVersion === apiVersion);
}
