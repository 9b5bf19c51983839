// The working installs, made fit for a control plane that runs none of their pods.
import { isHelmTest } from '../../../src/delivery/hooks.ts';
import { namespace as namespaceNamed } from '../objects.ts';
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
      const [given, own] = [platformOfInstalls(), all.filter(({ kind }) => kind === 'Namespace')];
      const isGiven = ({ kind, metadata }: any, among = given) =>
        among.some((other) => other.kind === kind && other.metadata.name === metadata.name);
      const whole = all.filter(
        (one) => !isCrd(one) && !own.includes(one) && !isHelmTest(one) && !isGiven(one),
      );
      const used = [...new Set(whole.flatMap(({ metadata }) => metadata.namespace ?? []))].map((one) =>
        namespaceNamed(one),
      );
      return {
        crds: all.filter(isCrd).map(withOpenSchema),
        namespaces: [...own, ...used.filter((one) => !isGiven(one, [...given, ...own]))],
        whole,
        objects: whole.filter(({ kind }) => !CALLS_A_POD.test(kind)),
      };
    };
    return { name, namespace, load };
  });
}
