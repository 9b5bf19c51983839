import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { type Command, command } from '../../engine/command.ts';
import type { Context } from '../../engine/rule.ts';
import { hasPassedApiServer } from '../../delivery/write.ts';
import { namespaces } from '../../facts/namespaces.ts';
import { Unknown } from '../../facts/source.ts';
import { formatPath, type PathSegments } from '../../kube/field-path.ts';
import { type Labels, type Metadata, own, textOf } from '../../kube/object.ts';
import type { PodTemplate } from '../../kube/workload.ts';
import { podPath } from '../pod/effective-pod.ts';
import type { Injection, Mesh, Switch } from './mesh.ts';

export function entryOf(metadata: Metadata, field: Switch['field'], key: string): string | undefined {
  return textOf(own(metadata[field], key));
}

/** Whether any of a mesh's switches is there, in the right field or the wrong one. */
export function hasSwitch(mesh: Mesh, metadata: Metadata): boolean {
  return mesh.switches.some(
    ({ key }) => (entryOf(metadata, 'labels', key) ?? entryOf(metadata, 'annotations', key)) !== undefined,
  );
}

/** A pod as an injector meets it: its template, in its namespace. */
export class IncomingPod {
  readonly metadata: Metadata;
  readonly spec: V1PodSpec;
  readonly prefix: string;
  readonly namespaceName: string;
  #namespace?: Metadata | Unknown;

  constructor(
    readonly context: Context,
    { metadata, spec, prefix }: PodTemplate,
    /** Stands in for the namespace that the cluster holds. */
    namespace?: Metadata,
  ) {
    this.metadata = metadata;
    this.spec = spec;
    this.prefix = prefix;
    this.namespaceName = namespace?.name ?? context.write.namespace ?? '';
    this.#namespace = namespace;
  }

  /** Reads a fact, once. A namespace that does not exist yet has no name. */
  get namespaceOrUnknown(): Metadata | Unknown {
    const { facts } = this.context;
    return (this.#namespace ??= facts.attempt(() => facts.get(namespaces, this.namespaceName)?.metadata) ?? {
      labels: { 'kubernetes.io/metadata.name': this.namespaceName },
    });
  }

  get namespace(): Metadata {
    const namespace = this.namespaceOrUnknown;
    if (namespace instanceof Unknown) throw namespace;
    return namespace;
  }

  /** All there is to say of a pod with no sign of a mesh: an unknown namespace could still ask for one. */
  unknownNamespace(): Unknown[] {
    const namespace = this.namespaceOrUnknown;
    return namespace instanceof Unknown ? [namespace] : [];
  }

  get labels(): Labels | undefined {
    return this.metadata.labels;
  }

  /** Injectors run before validating webhooks, and only a Pod that was stored has a UID. */
  get isPastInjection(): boolean {
    const { write } = this.context;
    return write.kind === 'Pod' && (hasPassedApiServer(write) || Boolean(this.metadata.uid));
  }

  /** Predicted once a review, whichever rules ask. It may look something up, so ask only once the answer matters. */
  injectionBy(mesh: Mesh): Injection | undefined {
    const { facts, object } = this.context;
    return facts.once([mesh, object, this.spec], () => mesh.injection(this));
  }

  label(key: string): string | undefined {
    return entryOf(this.metadata, 'labels', key);
  }

  annotation(key: string): string | undefined {
    return entryOf(this.metadata, 'annotations', key);
  }

  namespaceLabel(key: string): string | undefined {
    return entryOf(this.namespace, 'labels', key);
  }

  namespaceAnnotation(key: string): string | undefined {
    return entryOf(this.namespace, 'annotations', key);
  }

  /** A native sidecar is among the init containers. */
  container(name: string): V1Container | undefined {
    const isNamed = (container: V1Container): boolean => container.name === name;
    return this.spec.containers?.find(isNamed) ?? this.spec.initContainers?.find(isNamed);
  }

  /** A path in the applied object, from one in the pod. */
  path(...segments: PathSegments): string {
    return formatPath(podPath(this, ...segments));
  }

  pathOfContainer(container: V1Container, ...segments: PathSegments): string {
    const list = this.spec.containers?.includes(container) ? 'containers' : 'initContainers';
    return this.path('spec', list, this.spec[list]?.indexOf(container) ?? 0, ...segments);
  }

  /** The switch of the pod, or of the Namespace under review. Another namespace's has no path here. */
  pathOfSwitch(switches: readonly Switch[]): string {
    const { kind, metadata } = this.context.object;
    const holder = kind === 'Namespace' ? metadata : this.metadata;
    const set = switches.find(({ key, field }) => entryOf(holder, field, key) !== undefined);
    return set ? this.path('metadata', set.field, set.key) : this.path('metadata');
  }

  /** The command that sets `key=value`, or removes `key-`, on the namespace. */
  namespaceCommand(field: Switch['field'], ...changes: string[]): Command {
    const verb = field === 'labels' ? 'label' : 'annotate';
    return command`kubectl ${verb} --overwrite namespace ${this.namespaceName} ${changes}`;
  }
}
