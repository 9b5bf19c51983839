import type { KubeObject } from '../kube/object.ts';
import type { CertificateState } from '../tls/rotation.ts';
import { type ApiClient, hasStatus } from './client.ts';
import { type Collection, getObject, pathOf } from './resources.ts';

interface Secret extends KubeObject {
  data?: Record<string, string>;
}

export interface Configuration extends KubeObject {
  webhooks?: { name: string; clientConfig?: { caBundle?: string } }[];
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');

function configurationsOf(kind: string): Collection {
  return { group: 'admissionregistration.k8s.io', version: 'v1', kind, resource: `${kind.toLowerCase()}s` };
}

export function trusts({ webhooks = [] }: Configuration, bundle: string): boolean {
  const encoded = base64(bundle);
  return webhooks.every(({ clientConfig }) => clientConfig?.caBundle === encoded);
}

/** Where self-managed certificates live: a Secret, and the `caBundle` of Toerail's webhook configurations. */
export class CertificateStore {
  readonly #secrets: Collection;

  constructor(
    private readonly client: ApiClient,
    private readonly names: { namespace: string; secret: string; configurations: string },
  ) {
    this.#secrets = {
      group: '',
      version: 'v1',
      kind: 'Secret',
      resource: 'secrets',
      namespace: names.namespace,
    };
  }

  /** `save` fails with a 409 if anyone has written since, which is how replicas come to agree. */
  async readSecret(): Promise<{
    state: CertificateState;
    save(this: void, state: CertificateState): Promise<void>;
  }> {
    const { secret: name } = this.names;
    const secret = await getObject<Secret>(this.client, this.#secrets, name);
    const entries = Object.entries(secret?.data ?? {});
    return {
      state: Object.fromEntries(
        entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
      ),
      save: async (state) => {
        const data = Object.fromEntries(
          Object.entries(state).map(([key, value]: [string, string]) => [key, base64(value)]),
        );
        const body = { ...(secret ?? { apiVersion: 'v1', kind: 'Secret', metadata: { name } }), data };
        await this.client.request(secret ? 'PUT' : 'POST', pathOf(this.#secrets, secret && name), { body });
      },
    };
  }

  /** Those that exist: Helm makes them after the Deployment. */
  async readConfigurations(): Promise<Configuration[]> {
    const found = await Promise.all(
      ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'].map((kind) =>
        getObject<Configuration>(this.client, configurationsOf(kind), this.names.configurations),
      ),
    );
    return found.filter((configuration) => configuration !== undefined);
  }

  /** Fails with a 409 if the configuration has changed since it was read. */
  async publish({ kind, metadata, webhooks = [] }: Configuration, bundle: string): Promise<void> {
    const caBundle = base64(bundle);
    const body = {
      metadata: { resourceVersion: metadata.resourceVersion },
      webhooks: webhooks.map(({ name }) => ({ name, clientConfig: { caBundle } })),
    };
    const contentType = 'application/strategic-merge-patch+json';
    await this.client
      .request('PATCH', pathOf(configurationsOf(kind), metadata.name), { body, contentType })
      .catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
      });
  }
}
