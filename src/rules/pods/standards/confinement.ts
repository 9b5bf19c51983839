// The Pod Security checks on seccomp, AppArmor and SELinux.
import { own } from '../../../kube/object.ts';
import type { EffectivePod, PodContainer } from '../effective-pod.ts';
import { APPARMOR_ANNOTATION_PREFIX, isDefaultSeccomp, seccompAnnotationOf } from '../profiles.ts';
import {
  inAnnotation,
  inSecurityContext,
  type Place,
  securityContextOf,
  type Violation,
} from '../violation.ts';
import { checkInherited, isExcusedAsWindows } from './privileges.ts';
import type { Standard } from './standard.ts';

const RUNTIME_DEFAULT = { type: 'RuntimeDefault' };
const SELINUX_TYPES = new Set(['container_t', 'container_init_t', 'container_kvm_t']);

// Older API servers copy seccomp settings from one form to the other before they judge a pod.
const COPIES_ANNOTATION_TO_FIELD_UNTIL = 26;
const COPIES_FIELD_TO_ANNOTATION_UNTIL = 24;

export function checkConfinement(pod: EffectivePod, standard: Standard, found: Violation[]): void {
  const judgesSeccomp = !isExcusedAsWindows(pod, standard);
  for (const container of [undefined, ...pod.containers]) {
    const place = { pod, container };
    if (isUnconfined(securityContextOf(place)?.appArmorProfile))
      found.push(unconfined(place, 'appArmorProfile'));
    if (judgesSeccomp) checkSeccomp(place, standard, found);
    checkSeLinux(place, standard, found);
  }
  for (const key in pod.annotations) {
    const name = key.startsWith(APPARMOR_ANNOTATION_PREFIX) && pod.annotations[key];
    if (!name || name === 'runtime/default' || name.startsWith('localhost/')) continue;
    const container = key.slice(APPARMOR_ANNOTATION_PREFIX.length);
    found.push(inAnnotation({ pod }, key, `gives container "${container}" the AppArmor profile ${name}`));
  }
  if (judgesSeccomp && standard.level === 'restricted' && standard.version >= 19) {
    const isSet = (container?: PodContainer): boolean =>
      Boolean(
        securityContextOf({ pod, container })?.seccompProfile ??
        seccompAnnotation({ pod, container }, standard),
      );
    checkInherited(pod, isSet, 'seccompProfile', RUNTIME_DEFAULT, found);
  }
}

function isUnconfined(profile: { type: string } | undefined): boolean {
  return Boolean(profile) && profile?.type !== 'RuntimeDefault' && profile?.type !== 'Localhost';
}

function unconfined(place: Place, field: string): Violation {
  return inSecurityContext(place, [field, 'type'], `has an Unconfined ${field}`, RUNTIME_DEFAULT.type);
}

/** The annotation, where it has any effect on the verdict. */
function seccompAnnotation({ pod, container }: Place, { version, cluster }: Standard): string | undefined {
  const counts = version < 19 || cluster <= COPIES_ANNOTATION_TO_FIELD_UNTIL;
  return counts ? own(pod.annotations, seccompAnnotationOf(container)) : undefined;
}

function checkSeccomp(place: Place, standard: Standard, found: Violation[]): void {
  const fieldCounts = standard.version >= 19 || standard.cluster <= COPIES_FIELD_TO_ANNOTATION_UNTIL;
  if (fieldCounts && isUnconfined(securityContextOf(place)?.seccompProfile)) {
    found.push(unconfined(place, 'seccompProfile'));
  }
  const name = seccompAnnotation(place, standard);
  if (typeof name === 'string' && !isDefaultSeccomp(name) && !name.startsWith('localhost/')) {
    const key = seccompAnnotationOf(place.container);
    found.push(inAnnotation(place, key, `has the seccomp profile ${name}`, 'runtime/default'));
  }
}

function checkSeLinux(place: Place, { version }: Standard, found: Violation[]): void {
  const options = securityContextOf(place)?.seLinuxOptions;
  if (!options) return;
  for (const field of ['type', 'user', 'role'] as const) {
    const value = options[field];
    if (!value) continue;
    if (field === 'type' && (SELINUX_TYPES.has(value) || (value === 'container_engine_t' && version >= 31)))
      continue;
    found.push(inSecurityContext(place, ['seLinuxOptions', field], `sets seLinuxOptions.${field}: ${value}`));
  }
}
