export type Labels = Readonly<Record<string, string>>;

interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface ManagedFieldsEntry {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Record<string, unknown>;
}

export interface Metadata {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
  /** Only in a fact's projection: the labels and annotations that an apply set, and so may take away. */
  appliedKeys?: string[];
}

export interface KubeObject<Spec = unknown, Status = unknown> {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** A kind of object, whatever its version. The core group is ''. */
export interface ResourceType {
  group: string;
  kind: string;
  /** The lower-case plural of URLs, webhook rules and RBAC. */
  resource: string;
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** `Queue.example.com`, and `Service.` in the core group. */
export function kindIdOf({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  return `${kind}.${groupOf(apiVersion)}`;
}

/** Reads `Queue.example.com`. */
export function kindNamed(id: string): Pick<ResourceType, 'group' | 'kind'> {
  const [kind = '', ...group] = id.split('.');
  return { kind, group: group.join('.') };
}

/** `secrets`, `queues.example.com` */
export function nameOfResource({ group, resource }: Pick<ResourceType, 'group' | 'resource'>): string {
  return group === '' ? resource : `${resource}.${group}`;
}

export function apiVersionOf(group: string, version: string): string {
  return group === '' ? version : `${group}/${version}`;
}

/** `shop/orders`, or the bare name of a cluster-scoped object. */
export function placeOf({ namespace, name = '' }: Pick<Metadata, 'namespace' | 'name'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** `Service "shop/orders"`, without the namespace if that is `home`. */
export function kindAndName({ kind, metadata }: KubeObject, home?: string): string {
  return `${kind} "${metadata.namespace === home ? metadata.name : placeOf(metadata)}"`;
}

/** `Service "orders"` */
export function nameOf(object: KubeObject): string {
  return kindAndName(object, object.metadata.namespace);
}

/** The value of a label or annotation. In a file it may be a bare `true` or number, or null. */
export function textOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function isNamespace({ group, kind }: Pick<ResourceType, 'group' | 'kind'>): boolean {
  return group === '' && kind === 'Namespace';
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find(({ controller, apiVersion }) => controller && apiVersion);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that a user chose: `constructor` and `__proto__` are legal label and ConfigMap keys. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The plural that URLs and RBAC use. Right for the kinds of the API tables, as tests show; not for any kind. */
export function resourceOf(kind: string): string {
  const name = kind.toLowerCase();
  if (/(ss|us)$/.test(name)) return `${name}es`;
  if (name.endsWith('s')) return name;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}
