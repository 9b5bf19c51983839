// The kubectl commands that guards and scans print. Each can be run twice.
import type { Crd } from '../../facts/crds.ts';
import type { Webhook, WebhookConfiguration } from '../../facts/webhooks.ts';
import { groupBy } from '../../kube/indexing.ts';
import type { KubeObject, Metadata, ResourceType } from '../../kube/object.ts';
import { counted } from '../../text/phrases.ts';
import { shellWord } from '../../text/shell.ts';

const MOST_NAMES = 40;

type Resource = Pick<ResourceType, 'group' | 'resource'>;

export interface TypedObject {
  type: Resource;
  object: KubeObject;
}

/** With its group, as several operators have a `virtualservices`. */
export function resourceWord({ group, resource }: Resource): string {
  return shellWord(group === '' ? resource : `${resource}.${group}`);
}

function namespaceFlag(namespace?: string): string {
  return namespace ? ` -n ${shellWord(namespace)}` : '';
}

/** How a command names one object: `queues.example.com/orders -n shop`. */
export function targetWords(type: Resource, { name = '', namespace }: Metadata): string {
  return `${resourceWord(type)}/${shellWord(name)}${namespaceFlag(namespace)}`;
}

export function deleteNamed(resource: string, objects: readonly KubeObject[]): string {
  const names = objects.map(({ metadata }) => shellWord(metadata.name ?? ''));
  const flag = namespaceFlag(objects[0]?.metadata.namespace);
  return `kubectl delete ${resource} ${names.join(' ')}${flag} --ignore-not-found`;
}

/** Deletes objects in the order given, with one command for those of one kind and namespace. */
export function deleteInOrder(objects: readonly TypedObject[]): string[] {
  const byPlace = groupBy(
    objects.slice(0, MOST_NAMES),
    ({ type, object }) => `${resourceWord(type)} ${object.metadata.namespace}`,
  );
  const commands = [...byPlace].map(([place, group]) =>
    deleteNamed(
      place.slice(0, place.lastIndexOf(' ')),
      group.map(({ object }) => object),
    ),
  );
  const left = objects.length - MOST_NAMES;
  return left > 0 ? [...commands, `# The next attempt names ${counted(left, 'more object')}`] : commands;
}

/** Deletes a configuration, unless it has webhooks that some other backend serves. */
export function removeWebhooks(configuration: WebhookConfiguration, webhooks: readonly Webhook[]): string {
  const resource = configuration.kind.toLowerCase();
  const backendOf = ({ clientConfig }: Webhook): string =>
    `${clientConfig?.service?.namespace}/${clientConfig?.service?.name}`;
  const leaving = new Set(webhooks.map(backendOf));
  if (configuration.webhooks?.every((webhook) => leaving.has(backendOf(webhook)))) {
    return deleteNamed(resource, [configuration]);
  }
  const patch = JSON.stringify({ webhooks: webhooks.map(({ name }) => ({ name, $patch: 'delete' })) });
  return `kubectl patch ${resource} ${shellWord(configuration.metadata.name ?? '')} -p ${shellWord(patch)}`;
}

/** Keeps the CRD's objects, which deleting the CRD would not. */
export function stopConverting({ metadata }: Crd): string {
  const patch = JSON.stringify({ spec: { conversion: { strategy: 'None', webhook: null } } });
  return `kubectl patch crd ${shellWord(metadata.name ?? '')} --type=merge -p ${shellWord(patch)}`;
}
