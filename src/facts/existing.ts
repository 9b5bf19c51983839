import { defineFact, type Fact, identity, type Need } from './fact.ts';

/** Only commands ask, with their user's own rights, so the chart grants nothing and a snapshot adds nothing. */
export const EXISTING_OBJECTS: Need = { id: 'existing-objects', grants: [] };

/** The objects of a core kind that the cluster holds before the batch under review is applied. */
export function existing(kind: string): Fact {
  return defineFact({
    ...EXISTING_OBJECTS,
    group: '',
    versions: ['v1'],
    kind,
    resource: `${kind.toLowerCase()}s`,
    namespaced: true,
    source: 'lookup',
    metadataOnly: true,
    ignoresBatch: true,
    project: (object) => identity(object),
  });
}
