import { defineFact, type Fact, identity } from './fact.ts';

export const OLM_GROUP = 'operators.coreos.com';

function existenceOf(kind: string, versions: readonly string[]): Fact {
  const resource = `${kind.toLowerCase()}s`;
  return defineFact({
    id: resource,
    group: OLM_GROUP,
    versions,
    kind,
    resource,
    namespaced: true,
    source: 'watch',
    metadataOnly: true,
    project: (object) => {
      const { generateName, deletionTimestamp } = object.metadata;
      return identity(object, { generateName, deletionTimestamp });
    },
  });
}

export const operatorGroups = existenceOf('OperatorGroup', ['v1']);
export const catalogSources = existenceOf('CatalogSource', ['v1alpha1']);
