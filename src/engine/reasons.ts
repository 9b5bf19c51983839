// Every reason why a rule does not judge a write, or does less than the policy asks. The manual's table is made of this.
import { isKubernetesItself, isMadeByController, isMadeByWorkload } from '../delivery/controllers.ts';
import { isGitOpsDryRun, isNeverApplied } from '../delivery/gitops.ts';
import { isWrittenAfterGate, mayHavePassedGate, UNGUARDED_NAMESPACES } from '../delivery/helm.ts';
import { isHelmTest } from '../delivery/hooks.ts';
import { isScaling, onlyChangesImages, onlyScalesDown, onlyUpdatesStatus } from '../delivery/intent.ts';
import { isWholeChange } from '../delivery/together.ts';
import { hasPassedApiServer, isLoneWrite, isStored, type Write } from '../delivery/write.ts';
import { DRY_RUN_MANAGER } from '../facts/inquiries.ts';
import type { Environment } from './environment.ts';
import type { Action, Certainty, Fault } from './finding.ts';
import type { ConfiguredRule, Exception } from './policy.ts';
import type { Rule } from './rule.ts';

interface Reason {
  id: string;
  /** For the manual and `--verbose`. */
  when: string;
}

export interface ReasonToSkip extends Reason {
  /** The rules that it stops. Default: all. */
  stops?(rule: Rule, write: Write): boolean;
  applies(write: Write, environment: Environment): boolean;
}

/** All that the action on one fault may depend on. */
export interface Circumstances {
  write: Write;
  environment: Environment;
  configured: ConfiguredRule;
  fault: Fault;
  certainty: Certainty;
  /** The rule's action and the ceiling, in this namespace. */
  action: Action;
  ceiling: Action;
  /** The one that lasts longest, unless it has expired. */
  exception?: Exception & { expiresSoon: boolean };
  /** The rule read the cluster, and not only the object. */
  readCluster: boolean;
  /** The fault is in the state that a stored object has come to, and not in what was written. */
  isDiagnosis: boolean;
  /** Why a live read could not confirm what the cache showed. */
  unconfirmed?: string;
  isPreexisting(this: void, fault: Fault): boolean;
}

export interface ReasonToLower extends Reason {
  to: Exclude<Action, 'deny'>;
  /** The policy's author chose this, so the finding says what it would have been. */
  isPolicy?: boolean;
  /** It is noted even where the action is that low already. */
  isAlwaysNoted?: boolean;
  /** Fields that the finding loses, so that nothing is changed on its word. */
  withholds?: readonly ('edits' | 'mutates')[];
  applies(circumstances: Circumstances): boolean;
  note?(circumstances: Circumstances, from: Action): string | undefined;
}

const as = (why: string) => (): string => `only a warning, as ${why}`;

/** In order: the first that applies to a rule stops it. */
export const REASONS_TO_SKIP: readonly ReasonToSkip[] = [
  {
    id: 'status',
    when: 'The write only changes status or removes a finalizer, or goes to a subresource other than `scale`',
    applies: onlyUpdatesStatus,
  },
  {
    id: 'terminating',
    when: 'The object is already being deleted',
    applies: ({ object }) => Boolean(object.metadata.deletionTimestamp),
  },
  {
    id: 'kubernetes-itself',
    when: "The API server writes it, or one of Kubernetes' own controllers or a kubelet updates or deletes it",
    applies: (write) =>
      write.request?.user === 'system:apiserver' ||
      (write.operation !== 'CREATE' && isKubernetesItself(write)),
  },
  {
    id: 'own-dry-run',
    when: 'Toerail itself is trying the object in a dry run',
    applies: ({ request }) => request?.dryRun === true && request.fieldManager === DRY_RUN_MANAGER,
  },
  {
    id: 'never-applied',
    when: 'In files: Argo CD will leave the object out, or Helm will keep it in an uninstall',
    applies: isNeverApplied,
  },
  {
    id: 'system-namespace',
    when: 'A Helm release puts the object in `kube-system` or `kube-node-lease`, which the webhooks never see',
    applies: ({ entryPoint, namespace }) => entryPoint === 'release' && UNGUARDED_NAMESPACES.has(namespace),
  },
  {
    id: 'record-only',
    when: "The object is a chart's test, or is in a Helm revision that is only stored. Its API version is still judged",
    stops: (rule) => !rule.judgesVersions,
    applies: ({ release, entryPoint, object }) =>
      release !== undefined && (entryPoint === 'scan' || release.isCopy === true || isHelmTest(object)),
  },
  {
    id: 'mistyped',
    when: 'A field has the wrong type, which `invalid-object` reports. The API version is still judged',
    stops: ({ judgesMistyped, judgesVersions }, write) =>
      judgesVersions !== 'written' &&
      judgesMistyped !== 'always' &&
      !(judgesMistyped === 'accepted' && hasPassedApiServer(write)),
    applies: ({ mistyped, operation }) =>
      operation !== 'DELETE' && mistyped?.some(({ readAs }) => readAs !== 'variable') === true,
  },
  {
    id: 'workload-judged',
    when: 'A workload made this ReplicaSet, Job or Pod, and the rule has judged the workload',
    stops: (rule) => rule.oncePerWorkload === true,
    applies: isMadeByWorkload,
  },
  {
    id: 'pod-admitted',
    when: "A Pod has passed the API server's own checks, which are what the rule predicts",
    stops: ({ targets }) => targets.some(({ kind, webhook }) => kind === 'Pod' && webhook === 'none'),
    applies: (write) => write.kind === 'Pod' && isLoneWrite(write),
  },
  {
    id: 'release-judged',
    when: 'Helm writes the object, and the rule has judged it with the rest of its release',
    stops: (rule) => rule.comparesObjects === true,
    applies: (write, environment) => write.operation !== 'DELETE' && mayHavePassedGate(write, environment),
  },
  {
    id: 'mid-change',
    when: 'A controller writes the object, or Argo CD or Flux tries it in a dry run, and the rule needs what comes with it',
    stops: (rule) => rule.comparesObjects === true,
    applies: (write, { policy }) =>
      isLoneWrite(write) &&
      write.operation !== 'DELETE' &&
      (isMadeByController(write) || isGitOpsDryRun(write, policy.argocdUsers)),
  },
  {
    id: 'new-image',
    when: 'A lone update of a workload changes only images, and the rule is about what the update leaves as it was',
    stops: (rule) => rule.ignoresImages === true,
    applies: (write) => isLoneWrite(write) && onlyChangesImages(write),
  },
  {
    id: 'scale-down',
    when: 'The update only scales down or suspends, and the rule is not about that',
    stops: (rule) => !rule.warnsOnScaleDown,
    applies: onlyScalesDown,
  },
  {
    id: 'runs-elsewhere',
    when: 'The rule does not run here: some need files, and some a live write',
    stops: ({ runsIn }, { entryPoint }) => runsIn !== undefined && !runsIn.includes(entryPoint),
    applies: () => true,
  },
];

/** In order: each that applies lowers the action, if it is not that low already. */
export const REASONS_TO_LOWER: readonly ReasonToLower[] = [
  {
    id: 'off',
    when: "The rule's action or the policy's ceiling is `off` in this namespace",
    to: 'off',
    applies: ({ action, ceiling }) => action === 'off' || ceiling === 'off',
  },
  {
    id: 'second-look',
    when: 'What the object lacks usually comes next, like the pods of a new Service. It gets an Event if that never comes',
    to: 'off',
    applies: ({ fault, write, environment }) =>
      isTooSoon(write, environment) &&
      (typeof fault.secondLook === 'function' ? fault.secondLook() : fault.secondLook === true),
  },
  {
    id: 'mended',
    when: 'The mutating webhook mends the fault',
    to: 'warn',
    applies: ({ environment }) => environment.isMutating === true,
  },
  {
    id: 'unconfirmed',
    when: "The fault shows in Toerail's cache, and a live read could not confirm it",
    to: 'warn',
    isAlwaysNoted: true,
    withholds: ['mutates'],
    applies: ({ unconfirmed }) => unconfirmed !== undefined,
    note: ({ unconfirmed }) => `only a warning, as it could not be confirmed: ${unconfirmed}`,
  },
  {
    id: 'partial-build',
    when: 'In a repository: the build lacked something that its deployer has',
    to: 'warn',
    isAlwaysNoted: true,
    applies: ({ environment }) => environment.caveat !== undefined,
    note: ({ environment }) => `not certain, as ${environment.caveat}`,
  },
  {
    id: 'likely',
    when: 'The fault is `likely`: it rests on a convention or a guess',
    to: 'warn',
    applies: ({ certainty }) => certainty === 'likely',
    note: as('this is likely but not certain'),
  },
  {
    id: 'pending',
    when: 'The fault is `pending`, and the policy does not set `denyPending`',
    to: 'warn',
    isAlwaysNoted: true,
    applies: ({ certainty, configured }) => certainty === 'pending' && !configured.denyPending,
    note: (_, from) =>
      `${from === 'deny' ? 'only a warning, as ' : ''}a later write of the same change may cure it`,
  },
  {
    id: 'denial-harms',
    when: 'The fault is certain, but its writer has no way round a denial. The finding says why',
    to: 'warn',
    applies: ({ fault }) => fault.harmOfDenial !== undefined,
    note: ({ fault }) => `only a warning, as ${fault.harmOfDenial}`,
  },
  {
    id: 'helm-test',
    when: "The pod is a chart's test, which may never be run",
    to: 'warn',
    applies: ({ write, configured }) =>
      configured.rule.predictsPods === true && !hasPassedApiServer(write) && isHelmTest(write.object),
    note: as('this Helm test may never be run'),
  },
  {
    id: 'pod-exists',
    when: 'The Pod exists already, and would fail only if it were made again',
    to: 'warn',
    applies: ({ write, configured }) =>
      configured.rule.predictsPods === true && isStored(write) && write.kind === 'Pod',
    note: as('this Pod exists already'),
  },
  {
    id: 'gitops-dry-run',
    when: 'Argo CD or Flux tries the object in a dry run, and the fault rests on other objects',
    to: 'warn',
    applies: ({ write, environment, readCluster }) =>
      readCluster && isGitOpsDryRun(write, environment.policy.argocdUsers),
    note: () => 'only a warning in this dry run, as the same commit may change what it rests on',
  },
  {
    id: 'controller',
    when: 'A controller made the object. For Pods, `denyPods` lifts this',
    to: 'warn',
    applies: ({ write, configured, isDiagnosis }) =>
      !isDiagnosis &&
      write.operation !== 'DELETE' &&
      !(configured.denyPods && write.kind === 'Pod') &&
      isMadeByController(write),
    note: as('a controller made this object'),
  },
  {
    id: 'scaling',
    when: 'The write goes to `scale`, or only scales down or suspends',
    to: 'warn',
    applies: ({ write }) => isScaling(write) || onlyScalesDown(write),
    note: ({ write }) => `only a warning, as scaling ${isScaling(write) ? '' : 'down '}is never refused`,
  },
  {
    id: 'ratchet',
    when: 'On an update, the object already had the fault. `ratchet: false` lifts this',
    to: 'warn',
    applies: ({ configured, fault, isPreexisting }) => configured.ratchet && isPreexisting(fault),
    note: as('the object already had this fault'),
  },
  {
    id: 'may-exist',
    when: 'In a Helm upgrade, Toerail could not read the stored object to see if it had the fault',
    to: 'warn',
    applies: ({ write, configured }) =>
      write.release?.mayExist === true && configured.ratchet && !configured.rule.comparesWithStored,
    note: as('the object may already exist with this fault'),
  },
  {
    id: 'other-hook',
    when: 'The object is a Helm hook that this install or upgrade does not run',
    to: 'warn',
    applies: ({ write }) => write.release?.isDormantHook === true,
    note: as('this hook does not run now'),
  },
  {
    id: 'old-revision',
    when: 'Helm is storing the revision, and not applying it',
    to: 'warn',
    applies: ({ write }) => write.release?.isCopy === true,
    note: as('Helm is not applying this revision'),
  },
  {
    id: 'after-gate',
    when: 'Helm writes the object after the gate has passed its release, or in a rollback',
    to: 'warn',
    // A rollback must be able to bring an old version back, whichever program embeds Helm.
    applies: ({ write, environment, configured }) =>
      (configured.rule.judgesVersions ? mayHavePassedGate : isWrittenAfterGate)(write, environment),
    note: as("refusing one of Helm's writes would leave its release half applied"),
  },
  {
    id: 'rollback',
    when: 'Helm is rolling the release back',
    to: 'warn',
    applies: ({ write }) => write.release?.isRollback === true,
    note: as('a rollback is never refused'),
  },
  {
    id: 'stored',
    when: 'The second look finds the fault, when there is no write left to refuse',
    to: 'warn',
    applies: ({ write }) => write.entryPoint === 'second-look',
    note: as('the change is already stored'),
  },
  {
    id: 'audit',
    when: "The rule's action is `audit` in this namespace",
    to: 'audit',
    isPolicy: true,
    withholds: ['mutates'],
    applies: ({ action }) => action === 'audit',
  },
  ...(['warn', 'audit'] as const).map((to): ReasonToLower => ({
    id: `ceiling-${to}`,
    when: `The policy's ceiling is \`${to}\` in this namespace`,
    to,
    isPolicy: true,
    withholds: to === 'audit' ? ['mutates'] : [],
    applies: ({ ceiling }) => ceiling === to,
    note: (_, from) => (from === 'deny' ? "it would be denied but for the policy's ceiling" : undefined),
  })),
  {
    id: 'exception-expiring',
    when: 'An exception covers the finding, and ends within 14 days',
    to: 'warn',
    isPolicy: true,
    isAlwaysNoted: true,
    withholds: ['edits', 'mutates'],
    applies: ({ exception }) => exception?.expiresSoon === true,
    note: ({ exception }) => `its exception expires on ${exception?.expires}: ${exception?.reason}`,
  },
  {
    id: 'exception',
    when: 'An exception covers the finding',
    to: 'audit',
    isPolicy: true,
    isAlwaysNoted: true,
    withholds: ['edits', 'mutates'],
    applies: ({ exception }) => exception?.expiresSoon === false,
    note: ({ exception }) => `excepted: ${exception?.reason}`,
  },
];

export function isTooSoon(write: Write, environment: Environment): boolean {
  return environment.isTooSoon ?? !isWholeChange(write);
}
