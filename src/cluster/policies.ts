import { defineFact, identity } from '../facts/fact.ts';
import { validatingWebhooks } from '../facts/webhooks.ts';
import { type ConfigMap, inNameOrder, parsePolicyConfigMap, POLICY_LABEL } from '../policy/config-map.ts';
import type { PolicyDocument } from '../policy/document.ts';
import { messageOf } from '../text/phrases.ts';
import { type ApiClient, hasStatus } from './client.ts';
import { listFact } from './fact-reads.ts';

export const DEFAULT_NAMESPACE = 'toerail';

export const policyConfigMaps = defineFact<ConfigMap>({
  id: 'policies',
  group: '',
  versions: ['v1'],
  kind: 'ConfigMap',
  resource: 'configmaps',
  namespaced: true,
  source: 'watch',
  labels: { [POLICY_LABEL]: 'true' },
  project: (configMap) => {
    const { uid, resourceVersion, labels } = configMap.metadata;
    return { ...identity(configMap, { uid, resourceVersion, labels }), data: configMap.data };
  },
});

export interface ClusterPolicies {
  namespace: string;
  /** In the order in which they merge. */
  documents: PolicyDocument[];
  /** What could not be read, and so is left out. Tell the user: verdicts may differ from the webhook's. */
  problems: string[];
}

/** The policies in Toerail's namespace, which by default is the one that its webhooks call. */
export async function readClusterPolicies(client: ApiClient, given?: string): Promise<ClusterPolicies> {
  const namespace = given ?? (await installedNamespace(client)) ?? DEFAULT_NAMESPACE;
  const documents: PolicyDocument[] = [];
  const problems: string[] = [];
  try {
    for (const configMap of (await listFact(client, policyConfigMaps, namespace)).objects) {
      await parsePolicyConfigMap(configMap).then(
        (document) => documents.push(document),
        (error: unknown) => problems.push(`a policy is invalid and left out: ${messageOf(error)}`),
      );
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    problems.push(`RBAC does not allow "list" on configmaps in ${namespace}, so the default policy applies`);
  }
  return { namespace, documents: inNameOrder(documents), problems };
}

async function installedNamespace(client: ApiClient): Promise<string | undefined> {
  try {
    const own = { ...validatingWebhooks, labels: { 'app.kubernetes.io/name': 'toerail' } };
    const [configuration] = (await listFact(client, own)).objects;
    return configuration?.webhooks?.[0]?.clientConfig?.service?.namespace;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}
