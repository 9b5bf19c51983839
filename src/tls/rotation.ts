// What the certificate Secret should hold next. A new authority is trusted before it signs, and the old one
// stays trusted after it stops, so that no step breaks a replica or an API server that lags.
import { X509Certificate } from 'node:crypto';
import { expiryOf, flawIn, type KeyPair } from './key-pair.ts';

const DAY_MS = 24 * 60 * 60_000;
const AUTHORITY = { lifetimeMs: 3650 * DAY_MS, renewBeforeMs: 730 * DAY_MS };
const LEAF = { lifetimeMs: 365 * DAY_MS, renewBeforeMs: 120 * DAY_MS };

/** The Secret's data, decoded. These keys are a stored format. */
export interface CertificateState {
  'tls.crt'?: string;
  'tls.key'?: string;
  'ca.crt'?: string;
  'ca.key'?: string;
  'next-ca.crt'?: string;
  'next-ca.key'?: string;
  'previous-ca.crt'?: string;
  /** When the overlap that is under way began. */
  'overlap-since'?: string;
}

export interface Circumstances {
  hostName: string;
  now: number;
  overlapMs: number;
  /** Every webhook configuration already holds the state's bundle. */
  isPublished: boolean;
}

export function leafOf(state: CertificateState): KeyPair {
  return { cert: state['tls.crt'] ?? '', key: state['tls.key'] ?? '' };
}

export function bundleOf(state: CertificateState): string {
  return [state['previous-ca.crt'], state['ca.crt'], state['next-ca.crt']].join('');
}

/** Whether the leaf can be served to a client that trusts the bundle. */
export function isServable(state: CertificateState, { hostName, now }: Circumstances): boolean {
  if (flawIn(leafOf(state), now)) return false;
  try {
    const leaf = new X509Certificate(leafOf(state).cert);
    const authority = new X509Certificate(state['ca.crt'] ?? '');
    const isTrusted = leaf.verify(authority.publicKey) && Date.parse(authority.validTo) > now;
    return isTrusted && leaf.checkHost(hostName) !== undefined;
  } catch {
    return false;
  }
}

/** Returns the same state if there is nothing to do. */
export async function nextState(
  state: CertificateState,
  circumstances: Circumstances,
): Promise<CertificateState> {
  const { now, overlapMs, isPublished } = circumstances;
  const authority = { cert: state['ca.crt'] ?? '', key: state['ca.key'] ?? '' };
  const next = { cert: state['next-ca.crt'] ?? '', key: state['next-ca.key'] ?? '' };
  const canSign = flawIn(authority, now) === undefined;
  const since = new Date(now).toISOString();
  const overlapHasPassed = !(now - Date.parse(state['overlap-since'] ?? '') < overlapMs);

  if (!isServable(state, circumstances)) {
    // Nothing works now, so there is nothing to overlap with.
    return canSign
      ? signedBy(authority, circumstances, state)
      : signedBy(await newAuthority(now), circumstances);
  }
  if (flawIn(next, now) === undefined) {
    if (!isPublished) return { ...state, 'overlap-since': since };
    if (!overlapHasPassed) return state;
    return signedBy(next, circumstances, { 'previous-ca.crt': authority.cert, 'overlap-since': since });
  }
  if (!canSign || expiryOf(authority.cert) - now < AUTHORITY.renewBeforeMs) {
    const { cert, key } = await newAuthority(now);
    return { ...state, 'next-ca.crt': cert, 'next-ca.key': key, 'overlap-since': since };
  }
  if (expiryOf(leafOf(state).cert) - now < LEAF.renewBeforeMs)
    return signedBy(authority, circumstances, state);
  if (state['previous-ca.crt'] && overlapHasPassed) {
    const { 'previous-ca.crt': _previous, 'overlap-since': _since, ...settled } = state;
    return settled;
  }
  return state;
}

// The library that issues certificates is large and seldom needed, so it loads on first use.
async function newAuthority(now: number): Promise<KeyPair> {
  const { issueAuthority } = await import('./issue.ts');
  return issueAuthority(now, AUTHORITY.lifetimeMs);
}

async function signedBy(
  authority: KeyPair,
  { hostName, now }: Circumstances,
  rest: CertificateState = {},
): Promise<CertificateState> {
  const { issueLeaf } = await import('./issue.ts');
  const leaf = await issueLeaf(authority, hostName, now, LEAF.lifetimeMs);
  return {
    ...rest,
    'ca.crt': authority.cert,
    'ca.key': authority.key,
    'tls.crt': leaf.cert,
    'tls.key': leaf.key,
  };
}
