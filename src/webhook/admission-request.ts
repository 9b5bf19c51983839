import * as z from 'zod';
import type { Subject } from '../engine/subject.ts';
import { formatPath, type PathSegments } from '../kube/field-path.ts';
import { apiVersionOf, isRecord, type KubeObject } from '../kube/object.ts';
import { Refusal } from './refusal.ts';

const name = z.string().max(1024);
const groupVersionKind = z.object({ group: name.default(''), version: name, kind: name });
// Not z.object or z.record, which would copy the object.
const kubeObject = z
  .custom<KubeObject>((value) => isRecord(value) && isRecord(value.metadata ?? {}))
  .nullish();

const admissionReview = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: name.min(1),
    kind: groupVersionKind,
    requestKind: groupVersionKind.nullish(),
    subResource: name.nullish(),
    name: name.nullish(),
    namespace: name.nullish(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
    userInfo: z.object({ username: z.string().nullish(), groups: z.array(z.string()).nullish() }).nullish(),
    object: kubeObject,
    oldObject: kubeObject,
    dryRun: z.boolean().nullish(),
    options: z.object({ fieldManager: name.nullish() }).nullish(),
  }),
});

export type AdmissionRequest = z.output<typeof admissionReview>['request'];

export function parseAdmissionRequest(body: unknown): AdmissionRequest {
  const { data, error } = admissionReview.safeParse(body);
  if (data) return data.request;
  const field = formatPath((error.issues[0]?.path ?? []) as PathSegments) || 'the body';
  throw new Refusal(
    'malformed',
    `not an admission.k8s.io/v1 AdmissionReview: ${field} is missing or invalid`,
  );
}

/** Undefined if the request holds nothing to judge. */
export function subjectOfRequest(request: AdmissionRequest): Subject | undefined {
  const { operation, kind, userInfo } = request;
  if (operation === 'CONNECT') return undefined;
  const sent = operation === 'DELETE' ? request.oldObject : request.object;
  if (!sent) {
    if (operation === 'DELETE') return undefined;
    throw new Refusal('malformed', `a review of ${operation} needs request.object`);
  }

  // A request about a Namespace names it as its own namespace.
  const isNamespace = kind.group === '' && kind.kind === 'Namespace';
  const namespace = isNamespace
    ? undefined
    : request.namespace || textOf(sent.metadata?.namespace) || undefined;
  const object = completed(sent, request, namespace);
  const written = request.requestKind ?? kind;
  return {
    door: 'admission',
    operation,
    object,
    oldObject:
      operation === 'UPDATE' && request.oldObject
        ? completed(request.oldObject, request, namespace)
        : undefined,
    apiVersion: apiVersionOf(written.group, written.version),
    group: kind.group,
    kind: kind.kind,
    name: textOf(object.metadata.name) || request.name || textOf(object.metadata.generateName),
    namespace,
    request: {
      user: userInfo?.username ?? '',
      groups: userInfo?.groups ?? [],
      fieldManager: request.options?.fieldManager ?? undefined,
      subresource: request.subResource || undefined,
      dryRun: request.dryRun ?? false,
    },
  };
}

/** Older API servers fill in the namespace only after admission. */
function completed(object: KubeObject, { kind }: AdmissionRequest, namespace?: string): KubeObject {
  const apiVersion = apiVersionOf(kind.group, kind.version);
  const isComplete = object.apiVersion === apiVersion && object.kind === kind.kind && object.metadata;
  if (isComplete && object.metadata.namespace === namespace) return object;
  return { ...object, apiVersion, kind: kind.kind, metadata: { ...object.metadata, namespace } };
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value.slice(0, 1024) : '';
}
