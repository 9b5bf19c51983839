import { setTimeout as pause } from 'node:timers/promises';
import { apiVersionOf, type KubeObject, type ResourceType } from '../kube/object.ts';
import { type ApiClient, ApiError, type CallOptions, hasStatus } from './client.ts';

const MOST_THROTTLED_TRIES = 5;

/** Some objects of one kind, in one version. */
export interface Collection extends ResourceType {
  version: string;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  /** Default: 250. */
  pageSize?: number;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
}

interface ListResponse<T> {
  metadata?: { continue?: string; resourceVersion?: string };
  items?: T[] | null;
}

/** Names come from objects under review, so none may step out of its place in the URL. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new ApiError(404, 'no object can have such a name');
  return encodeURIComponent(name.replace(/\p{Cs}/gu, '\ufffd'));
}

export function pathOf(collection: Omit<Collection, 'kind'>, name?: string): string {
  const { group, version, namespace, resource } = collection;
  const parts = [
    ...(group === '' ? ['api'] : ['apis', group]),
    version,
    ...(namespace === undefined ? [] : ['namespaces', namespace]),
    resource,
    ...(name === undefined ? [] : [name]),
  ];
  return `/${parts.map(segment).join('/')}`;
}

export function queryPathOf(collection: Collection, parameters: Record<string, string | undefined>): string {
  const { labelSelector, fieldSelector } = collection;
  const given = Object.entries({ labelSelector, fieldSelector, ...parameters }).filter(
    (entry): entry is [string, string] => Boolean(entry[1]),
  );
  return `${pathOf(collection)}?${new URLSearchParams(given).toString()}`;
}

export function acceptFor({ metadataOnly }: Collection, suffix: '' | 'List'): string | undefined {
  const partial = `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1`;
  return metadataOnly ? `${partial},application/json` : undefined;
}

/** Listed items carry no type, and metadata-only ones carry the wrong one. */
export function withType<T extends KubeObject>(object: T, { group, version, kind }: Collection): T {
  return Object.assign(object, { apiVersion: apiVersionOf(group, version), kind });
}

/** Undefined if there is no such object, or no such resource. */
export async function getObject<T extends KubeObject>(
  client: ApiClient,
  collection: Collection,
  name: string,
  signal?: AbortSignal,
): Promise<T | undefined> {
  try {
    const options = { accept: acceptFor(collection, ''), signal };
    return withType(await patientGet<T>(client, pathOf(collection, name), options), collection);
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** Throws an ApiError with status 404 if the resource is not served. */
export async function* listPages<T extends KubeObject>(
  client: ApiClient,
  collection: Collection,
  signal?: AbortSignal,
): AsyncGenerator<Page<T>> {
  let next: string | undefined;
  do {
    const path = queryPathOf(collection, { limit: String(collection.pageSize ?? 250), continue: next });
    const list = await patientGet<ListResponse<T>>(client, path, {
      accept: acceptFor(collection, 'List'),
      signal,
    });
    next = list.metadata?.continue;
    yield {
      items: (list.items ?? []).map((item) => withType(item, collection)),
      resourceVersion: list.metadata?.resourceVersion ?? '',
    };
  } while (next);
}

/** Waits as long as a busy API server asks. */
export async function patientGet<T>(client: ApiClient, path: string, options: CallOptions): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await client.request<T>('GET', path, options);
    } catch (error) {
      if (!hasStatus(error, 429) || tries === MOST_THROTTLED_TRIES) throw error;
      await pause(error.retryAfterMs ?? 1000, undefined, { signal: options.signal });
    }
  }
}
