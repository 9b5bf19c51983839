// The working installs, made fit for a control plane that runs none of their pods.
import { isHelmTest } from '../../../src/delivery/hooks.ts';
import { plainCluster, readInstalls } from '../installs.ts';

/** The nodes, classes and namespaces that the installs expect. */
export const platformOfInstalls = () =>
  plainCluster().filter(({ metadata }) => metadata.name !== 'kubernetes');

/** Nothing would answer the calls that these make the API server send. */
const CALLS_A_POD = /^(APIService|\w+WebhookConfiguration)$/;

/** The data set has CRDs without their schemas, which the API server requires. */
function withOpenSchema({ spec: { conversion, ...spec }, status, ...crd }: any) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = spec.versions.map(({ selectableFields, ...version }: any) => ({ ...version, schema }));
  return { ...crd, spec: { ...spec, versions } };
}

export function installs() {
  return readInstalls().map(({ name, namespace, objects: written }) => {
    const load = () => {
      // ko builds these images, and fills in their names, before it applies a file.
      const all: any[] = JSON.parse(JSON.stringify(written).replaceAll('ko://', ''));
      const isCrd = ({ kind }: any) => kind === 'CustomResourceDefinition';
      const whole = all.filter(
        (object) => !isCrd(object) && object.kind !== 'Namespace' && !isHelmTest(object),
      );
      return {
        crds: all.filter(isCrd).map(withOpenSchema),
        namespaces: all.filter(({ kind }) => kind === 'Namespace'),
        whole,
        objects: whole.filter(({ kind }) => !CALLS_A_POD.test(kind)),
      };
    };
    return { name, namespace, load };
  });
}
