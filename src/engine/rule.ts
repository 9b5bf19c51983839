import type * as z from 'zod';
import type { Crd } from '../facts/crds.ts';
import type { Need } from '../facts/fact.ts';
import type { Inquiries } from '../facts/inquiries.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import type { Unknown } from '../facts/source.ts';
import type { KubeObject, ResourceType } from '../kube/object.ts';
import type { KubeVersion } from '../kube/version.ts';
import type { Facts } from './facts.ts';
import type { Action, Fault } from './finding.ts';
import type { StuckTimer } from './stuck-timer.ts';
import type { EntryPoint, Operation, Write } from '../delivery/write.ts';
import type { Deletes } from './unfinished-deletes.ts';

/** A kind that a rule judges. The chart's webhook rules are generated from these. */
export interface Target extends ResourceType {
  /** Default: CREATE and UPDATE. Files and scans count as CREATE. */
  operations?: readonly Operation[];
  /** Only these versions need to reach the webhook (`matchPolicy: Exact`). Default: all. */
  versions?: readonly string[];
  /** Which webhooks must be called. Default: `validating`. With `none`, only files and scans are judged. */
  webhook?: 'validating' | 'both' | 'none';
  /** CEL that is false for requests the rule would ignore, so that newer API servers need not send them. */
  matchCondition?: string;
}

export function asTarget({ group, kind, resource }: ResourceType): Target {
  return { group, kind, resource };
}

export const DEFAULT_OPERATIONS: readonly Operation[] = ['CREATE', 'UPDATE'];

export interface Versions {
  cluster?: KubeVersion;
  target: KubeVersion;
  /** Someone asked for this target, by a flag or in the policy. */
  targetIsExplicit: boolean;
}

export interface Context<Options = unknown, T extends KubeObject = KubeObject> {
  write: Write<T>;
  /** `write.object` */
  object: T;
  options: Options;
  /** The cluster, with the batch laid over it. */
  facts: Facts;
  /** Pass each answer through `facts.known`. */
  inquiries: Inquiries;
  /** The objects applied, or deleted, together with this one. Empty for a single admission request. */
  batch: ObjectSet;
  versions: Versions;
  /** Those of the batch that Argo CD's waves and hooks put in order: one Application's, and no more. */
  application: ObjectSet;
  /** Argo CD deploys this object. A hint: it may add findings, never excuse one. */
  argocd: boolean;
  /** Globs of the user names under which Argo CD writes. */
  argocdUsers: readonly string[];
  /** Milliseconds since the epoch. */
  now: number;
  optionsOf<Other>(this: void, rule: Pick<Rule<Other>, 'id' | 'options'>): Other;
  /** Like `secondLook` on each of a check's faults, but a write that comes too soon is spared its look-ups too. */
  unlessTooSoon(this: void, check: () => Iterable<Fault | Unknown>): Iterable<Fault | Unknown>;
}

/** Manifests that `explain` and the rule reference show, and that a test runs. */
export interface Examples {
  failing: string;
  passing: string;
  /** All that the cluster holds. */
  cluster?: string;
  clusterVersion?: string;
  operation?: 'CREATE' | 'DELETE';
  argocd?: boolean;
}

/** `resource` may be `*`. */
export type Resource = Pick<ResourceType, 'group' | 'resource'>;

export interface Requests extends Resource {
  operations: readonly Operation[];
  /** Default: every version. */
  version?: string;
}

export interface Wants {
  requests: Requests[];
  lists: Resource[];
}

/** What only a scan knows. */
export interface Survey {
  timer: StuckTimer;
  /** Complete only for the diagnoses of unfinished deletes, which run last. */
  deletes: Deletes;
}

/** A check of the state that a stored object has come to, which no write shows. It runs as a rule's check does. */
export interface Diagnosis<Options = unknown, T extends KubeObject = KubeObject> {
  /** The objects that it is shown. */
  of: readonly ResourceType[] | 'unfinished deletes';
  needs: readonly Need[];
  check(context: Context<Options, T>, survey: Survey): Iterable<Fault | Unknown>;
}

export interface Rule<Options = unknown, T extends KubeObject = KubeObject> {
  id: string;
  defaultAction: Action;
  /** One line, for lists of rules. */
  summary: string;
  /** What goes wrong without the rule, and what it leaves alone. Markdown. */
  explanation: string;
  examples?: Examples;
  targets: readonly Target[];
  /** Judges these operations on every kind that arrives, not only on its targets. */
  everyKind?: readonly Operation[];
  /** Where it runs. Default: everywhere. A check never asks where it is running. */
  runsIn?: readonly EntryPoint[];
  /** It judges an object by those that come with it, so it is silent on the single writes of Helm and controllers. */
  comparesObjects?: boolean;
  /** It judges what an update changes, and no image bears on that, so the commonest update is spared it. */
  ignoresImages?: boolean;
  /** Its faults show only when a pod is created, which a chart's test or a Pod that exists may never be. */
  predictsPods?: boolean;
  /** Says nothing of the ReplicaSets, Jobs and Pods that a workload makes: it has judged the workload. */
  oncePerWorkload?: boolean;
  /** Also judges an object with a field of the wrong type: always, or where the API server has accepted it. */
  judgesMistyped?: 'always' | 'accepted';
  /** Also judges an update that only scales down or suspends, which no rule may refuse. */
  warnsOnScaleDown?: boolean;
  /**
   * It judges only API versions: the one that the object is written in, or those that it names. A scan runs the
   * former for each version that clients write, and both on the records of Helm's releases.
   */
  judgesVersions?: 'written' | 'named';
  /** At the release gate it also judges, as deletes, the objects that an upgrade or a rollback drops. */
  judgesRemovals?: boolean;
  /** Its findings stand between a cluster and the target release. */
  blocksUpgrade?: boolean;
  /** Helm cannot upgrade a release whose record holds such a fault, even to a chart that is mended. */
  blocksHelmUpgrades?: boolean;
  /** It compares a manifest with the stored object by itself, so no fault that it finds is an old one. */
  comparesWithStored?: boolean;
  /** Its faults do not come about in a field that an Argo CD Application leaves as the cluster holds it. */
  heedsIgnoredFields?: boolean;
  /** It judges what an update changes, so the release gate has to show it the old object. */
  readsOldObject?: boolean;
  /** It is asked only about a client that makes more than `most` writes to one object within `ms`. */
  writeLimit?(this: void, options: Options): { ms: number; most: number };
  /** What its options ask of a cluster beyond its targets and needs, which the chart may have to be told. */
  wants?(options: Options, crds: readonly Crd[]): Wants;
  /** What `scan` finds under this rule's name and policy. */
  diagnoses?: readonly Diagnosis<NoInfer<Options>>[];
  /** Every field has a default and a description. Build it from `option-types.ts`. */
  options?: z.ZodObject & z.ZodType<Options>;
  /** Asking for anything else is an error. */
  needs: readonly Need[];
  /**
   * Pure and synchronous, and may run more than once. It stops, undecided, at a fact that is unknown;
   * what it yielded until then stands. To go on instead, yield the Unknown from `facts.attempt`.
   * A rule that has only diagnoses, or only `checks`, has none.
   */
  check?(this: void, context: Context<Options, T>): Iterable<Fault | Unknown>;
  /** Further checks that run only in some places. */
  checks?: readonly {
    runsIn: readonly EntryPoint[];
    check(this: void, context: Context<Options, T>): Iterable<Fault | Unknown>;
  }[];
}

/** Infers the types of the options and the object from the declaration. */
export function defineRule<Options, T extends KubeObject>(rule: Rule<Options, T>): Rule<Options, T> {
  return rule;
}
