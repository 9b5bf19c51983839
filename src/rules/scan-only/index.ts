import type { Rule } from '../../engine/rule.ts';

function scanOnly(declaration: Pick<Rule, 'id' | 'defaultAction' | 'summary' | 'explanation'>): Rule {
  return { ...declaration, scanOnly: true, targets: [], needs: [], check: () => [] };
}

export const stuckTerminating = scanOnly({
  id: 'stuck-terminating',
  defaultAction: 'deny',
  summary: 'A namespace, CRD or object that is stuck in Terminating (scan only)',
  explanation: `\`toerail scan\` traces each delete that has not finished to what it waits for: an unavailable
APIService, a webhook with no backend, children, a volume's users, a node, or the controller of a finalizer.
The fix has the commands that free it. Stripping finalizers skips their clean-up, so that command is marked as
the last resort and is commented out.

A delete that waits for something that is gone is reported at once, and any other after \`--stuck-after\`.`,
});

export const staleStoredVersion = scanOnly({
  id: 'stale-stored-version',
  defaultAction: 'warn',
  summary: 'A CRD whose objects may still be stored in an old version (scan only)',
  explanation: `A CRD's \`status.storedVersions\` lists every version that was ever its storage version, and the
API server refuses a CRD that drops one of them. The operator upgrade that retires the old version then fails
halfway. \`toerail scan\` reports such a CRD, with the commands that rewrite its objects and trim the list.`,
});

export const meshStatus = scanOnly({
  id: 'mesh-status',
  defaultAction: 'warn',
  summary: 'A mesh object that was stored and then not accepted (scan only)',
  explanation: `A mesh refuses a route or a binding in a status condition, long after the apply has succeeded.
\`toerail scan\` reports OCI Service Mesh objects with a condition that is not True, and Gateway API objects
that are not \`Accepted\` or whose references do not resolve. A condition that is Unknown gets \`--stuck-after\`
to settle, and one about an earlier generation of the object is left alone.`,
});

export const SCAN_ONLY_RULES: readonly Rule[] = [stuckTerminating, staleStoredVersion, meshStatus];
