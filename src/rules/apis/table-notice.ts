import { formatRelease, NEWEST_KNOWN_RELEASE, type Release } from '../../kube/release.ts';

/** What to tell someone whose target lies past the API table: one line, or none. */
export function tableNotices(target?: Release): string[] {
  if (target === undefined || target <= NEWEST_KNOWN_RELEASE) return [];
  return [
    `Kubernetes ${formatRelease(target)} is newer than ${formatRelease(NEWEST_KNOWN_RELEASE)}, the newest ` +
      'release that this Toerail knows, so an API that it removes may go unreported',
  ];
}
