// What Ingress controllers make of an Ingress, where they differ from the API's description.
import type { Facts } from '../../engine/facts.ts';
import { type IngressClass, ingressClasses } from '../../facts/ingress-classes.ts';
import { childOf } from '../../kube/edits.ts';
import type { KubeObject } from '../../kube/object.ts';
import { anyOf } from '../../util/patterns.ts';
import type { Holder, Surroundings } from './row.ts';

const REDIRECT = /\/(permanent|temporal)-redirect$/;

/** The backend holds the certificate, or AKS or Gardener fetches it. */
const OTHER_CERTIFICATES = /\/(ssl-passthrough|tls-cert-keyvault-uri)$|^cert\.gardener\.cloud\/purpose$/;

/** The annotations that decide what an Ingress's references mean. */
export const INGRESS_ANNOTATIONS = anyOf([REDIRECT, OTHER_CERTIFICATES, /^kubernetes\.io\/ingress\.class$/]);

export const INGRESS_NGINX = 'k8s.io/ingress-nginx';

function classNameOf({ metadata, spec }: KubeObject): string | undefined {
  const name = metadata.annotations?.['kubernetes.io/ingress.class'] ?? childOf(spec, 'ingressClassName');
  return typeof name === 'string' ? name : undefined;
}

export function isDefaultClass({ metadata }: KubeObject): boolean {
  return Object.values(metadata.annotations ?? {}).some((value) => String(value) === 'true');
}

/** Whether its class or its annotations show that nobody has to make its TLS Secrets. */
export function hasOtherCertificates(ingress: KubeObject): boolean {
  const annotations = Object.entries(ingress.metadata.annotations ?? {});
  const marks = annotations.flatMap(([key, value]) => (String(value) === 'false' ? [] : key));
  return [classNameOf(ingress) ?? '', ...marks].some(
    (mark) => /^(alb|istio)\b/.test(mark) || OTHER_CERTIFICATES.test(mark),
  );
}

/** An AWS action, or a redirect, which the API makes name a backend all the same. */
export function sendsNothingOn(backend: Holder, { object }: Surroundings): boolean {
  const port = backend.servicePort ?? ['service', 'port', 'name'].reduce<unknown>(childOf, backend);
  return (
    port === 'use-annotation' ||
    Object.keys(object.metadata.annotations ?? {}).some((key) => REDIRECT.test(key))
  );
}

function classOf(ingress: KubeObject, facts: Facts): IngressClass | undefined {
  const name = classNameOf(ingress);
  return facts
    .listSoFar(ingressClasses)
    .objects.find((candidate) =>
      name === undefined ? isDefaultClass(candidate) : candidate.metadata.name === name,
    );
}

/** The controllers that also find a Service's port by its `targetPort`. */
const TARGET_PORT_READERS = [
  // Each further ingress-nginx has a controller value of its own, as have the clouds' builds. nginx.org is F5's.
  { controller: /^(?!nginx\.org\/).*nginx|approuting\.kubernetes\.azure\.com\//, byNumber: true },
  // haproxy.org is another controller.
  { controller: /^haproxy(-ingress\.github\.io\/|$)|nghttpx/, byNumber: true },
  { controller: /^(ingress-controllers\.konghq\.com\/|kong$)/, byNumber: false },
];

/** With no IngressClass to go by, the class's name stands for its controller. Needs `ingressClasses`. */
export function acceptsTargetPort(ingress: KubeObject, port: string | number, facts: Facts): boolean {
  const name = classOf(ingress, facts)?.spec?.controller ?? classNameOf(ingress) ?? INGRESS_NGINX;
  return TARGET_PORT_READERS.some(
    ({ controller, byNumber }) => controller.test(name) && (byNumber || typeof port === 'string'),
  );
}

/** AWS's and Istio's controllers take certificates from elsewhere, whatever their class is called. Needs `ingressClasses`. */
export function ignoresTlsSecrets(object: KubeObject, facts: Facts): boolean {
  return (
    object.kind === 'Ingress' && /\/alb$|^istio\.io\//.test(classOf(object, facts)?.spec?.controller ?? '')
  );
}
