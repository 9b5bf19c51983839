import { isDeepStrictEqual } from 'node:util';
import type { ConfigMap } from '../policy/config-map.ts';
import { messageOf } from '../text/phrases.ts';
import { hasStatus } from './client.ts';
import { pathOf } from './resources.ts';
import type { Surroundings } from './watch-facts.ts';

/**
 * The last good text of each policy, by name, in a ConfigMap that the chart makes. Without it a replica that
 * starts while a policy is broken would judge differently from those that remember.
 */
export class LastGoodPolicies {
  readonly #path: string;

  constructor(
    private readonly surroundings: Surroundings,
    name: string,
  ) {
    this.#path = pathOf(
      { group: '', version: 'v1', resource: 'configmaps', namespace: surroundings.ownNamespace },
      name,
    );
  }

  async load(): Promise<Map<string, string>> {
    try {
      const { data } = await this.surroundings.client.request<ConfigMap>('GET', this.#path);
      return new Map(Object.entries(data ?? {}));
    } catch (error) {
      this.#report(error, 'read');
      return new Map();
    }
  }

  async save(texts: ReadonlyMap<string, string>): Promise<void> {
    const { client } = this.surroundings;
    const data = Object.fromEntries(texts);
    try {
      const stored = await client.request<ConfigMap>('GET', this.#path);
      if (isDeepStrictEqual(stored.data ?? {}, data)) return;
      await client.request('PUT', this.#path, { body: { ...stored, data } });
    } catch (error) {
      // A conflict is another replica saving the same texts.
      if (!hasStatus(error, 409)) this.#report(error, 'save');
    }
  }

  #report(error: unknown, verb: string): void {
    // An installation without the ConfigMap remembers only while it runs.
    if (hasStatus(error, 403, 404)) return;
    this.surroundings.log.warn({ reason: messageOf(error) }, `could not ${verb} the last good policies`);
  }
}
