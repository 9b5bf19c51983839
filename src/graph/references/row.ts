// The shape of the table that says which field of which kind names what.
import type { Target } from '../../engine/rule.ts';
import type { Fact } from '../../facts/fact.ts';
import type { PathSegments } from '../../kube/field-path.ts';
import type { NonEmpty } from '../../kube/indexing.ts';
import { type KubeObject, resourceOf, type ResourceType } from '../../kube/object.ts';
import type { Referent } from './referents.ts';

export type Holder = Readonly<Record<string, unknown>>;

export const isOptional = ({ optional }: Holder): boolean => optional === true;

export interface Surroundings {
  object: KubeObject;
  /** The outermost item of a list that the holder lies in, such as its volume. */
  item: Holder;
}

/** What a reference needs of its target, besides that it exists. */
export const PARTS = ['key', 'port', 'subset'] as const;

/** `at` leads to each map that holds a reference, and the other fields start there. All are patterns for `fieldsAt`. */
export interface Row extends Partial<Record<(typeof PARTS)[number], string>> {
  at: string;
  name: string;
  /** The first, unless the field `kind` picks another. A kind that is not listed is not judged. */
  to: readonly Referent[];
  kind?: string;
  /** It holds a group, or with this very name an `apiVersion`. */
  group?: string;
  /** Default: the object's own. */
  namespace?: string;
  /** Completes "so ...". */
  consequence: string;
  unless?(this: void, holder: Holder, around: Surroundings): unknown;
  /** For a name that holds more than a name. Undefined if it cannot be followed. */
  parse?(this: void, name: string, object: KubeObject): Partial<Reference> | undefined;
  /** With no name it asks for the cluster's default class. */
  orDefault?: boolean;
  /** A plain absence is usual and harmless, so only a near miss counts. */
  onlyNearMiss?: boolean;
  /** Whether an object of the batch under another name could be the one that was meant. Default: any could. */
  suits?(this: void, candidate: KubeObject): boolean;
  /** Things may work without the target, so a fault is only likely. */
  mayDoWithout?: boolean;
  /** That the field is a reference at all is a guess from its shape. */
  isGuess?: boolean;
  /** Naming the target here does not put it to use, as a binding does not an account. */
  isNoUse?: boolean;
  /** The key becomes a variable, which `binaryData` cannot. */
  asVariable?: boolean;
  /** A number here is a port of the pods, which the Service need not list. */
  podPorts?: boolean;
  /** The API server refuses to change the field. */
  immutable?: boolean;
  /** The rule that follows it. Default: `missing-reference`. */
  reportedBy?: 'pod-prerequisites' | 'route-attachment' | 'olm-prerequisites';
}

export interface Referrer extends Omit<ResourceType, 'resource'>, Pick<Target, 'webhook' | 'matchCondition'> {
  resource?: string;
  rows: readonly Row[];
  /** With these, the cluster's objects of this kind can be found from what they name. */
  versions?: readonly string[];
  /** The same for a kind whose own fact keeps what the rows read. */
  fact?: Fact;
}

export interface Part extends Pick<Row, 'asVariable' | 'podPorts'> {
  what: (typeof PARTS)[number];
  value: string | number;
  path: PathSegments;
}

export interface Named {
  to: Referent;
  name: string;
  namespace?: string;
}

/** A question to the resolver. */
export interface Wanted extends Named, Pick<Row, 'suits'> {
  parts?: readonly Part[];
  /** The kinds that its author may have meant instead. */
  otherKinds?: readonly Referent[];
  /** It is one of a list of different names, so another name in the same list is not what it was meant to be. */
  isListed?: boolean;
  /** Look for its name in other namespaces too. A server does not tell one team of another's configuration. */
  searchesCluster?: boolean;
}

export interface Reference {
  row: Row;
  to: Referent;
  /** Undefined where it asks for the default class. */
  name?: string;
  namespace?: string;
  /** Of the name. */
  path: PathSegments;
  holder: { path: PathSegments; value: Holder };
  parts: Part[];
  /** Istio's name for a destination. One that is no Service's has no `name`. */
  host?: string;
  /** As written, its group has no such kind. `to` is what was meant, if that shows. */
  unknownKind?: { kind: string; isOnlyGroup?: true; isGuessed?: true };
}

/** The references of one object to one target. */
export type Uses = Readonly<NonEmpty<Reference>>;

/** The same rows for several kinds of one group. */
export function referrers(group: string, kinds: string, ...rows: readonly Row[]): Referrer[] {
  return kinds.split(' ').map((kind) => ({ group, kind, resource: resourceOf(kind), rows }));
}
