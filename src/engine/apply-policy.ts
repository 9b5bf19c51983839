// Runs checks until their facts are in, and makes findings of their faults.
import { type FactSource, isTransient, Unknown, type Urgency } from '../facts/source.ts';
import { printableLine } from '../util/printable.ts';
import { isDeployedByArgoCd } from '../delivery/argocd.ts';
import type { Environment } from './environment.ts';
import type { Outcome } from './finding.ts';
import { type ConfiguredRule, mayDeny } from './policy.ts';
import { referenceTo, type Write } from '../delivery/write.ts';
import { type Case, type Examination, type Verdict, verdictOf } from './verdict.ts';

/** How often a rule may find that one look-up leads to another. The source keeps the deadline. */
const MOST_ROUNDS = 16;

/** The rule's checks that run where this write came in, as one. */
export function examinationOf(configured: ConfiguredRule, { entryPoint }: Write): Examination {
  const { needs, check = () => [], checks } = configured.rule;
  const others = checks?.filter(({ runsIn }) => runsIn.includes(entryPoint)) ?? [];
  if (others.length === 0) return { configured, needs, check };
  return {
    configured,
    needs,
    *check(context) {
      yield* check(context);
      for (const other of others) yield* other.check(context);
    },
  };
}

/** Runs every one of the examinations. `review` is what leaves out the rules that must not judge a write. */
export async function applyPolicy(
  write: Write,
  environment: Environment,
  examinations: readonly Examination[],
): Promise<Outcome> {
  const argocd = environment.argocd === true || isDeployedByArgoCd(write, environment.policy.argocdUsers);
  const underReview: Case = { write, environment, argocd, conclusions: new Map() };

  let verdicts = examinations.map((examination) => verdictOf(examination, underReview, environment.source));
  if (verdicts.some((verdict) => verdict.facts.lookUps.length > 0 || restsOnFacts(verdict)))
    verdicts = await settleAll(examinations, underReview, verdicts);

  const outcome: Outcome = { findings: [], undecided: [] };
  examinations.forEach(({ configured: { rule } }, index) => {
    const { findings, undecided, crash, isDeferred } = verdicts[index] as Verdict;
    if (findings.length > 0) outcome.findings.push(...findings);
    if (isDeferred) (outcome.deferred ??= []).push(rule.id);
    if (undecided === undefined) return;
    outcome.undecided.push({
      rule: rule.id,
      object: referenceTo(write),
      cause: undecided.cause,
      reason: printableLine(undecided.reason),
      ...(crash && { crash }),
    });
  });
  return outcome;
}

function restsOnFacts({ findings, facts }: Verdict): boolean {
  return findings.length > 0 && facts.wasRead;
}

function denies({ findings }: Verdict): boolean {
  return findings.some(({ action }) => action === 'deny');
}

/** Once one rule has denied the write, the others get only the environment's grace to finish. */
function settleAll(
  examinations: readonly Examination[],
  underReview: Case,
  first: readonly Verdict[],
): Promise<Verdict[]> {
  const { graceAfterDenial } = underReview.environment;
  let onDenial = (): void => {};
  const cutOff = new Promise<void>((resolve) => (onDenial = resolve)).then(graceAfterDenial);
  return Promise.all(
    examinations.map(async (examination, index) => {
      const verdict = await settle(examination, underReview, first[index] as Verdict, cutOff);
      if (graceAfterDenial && denies(verdict)) onDenial();
      return verdict;
    }),
  );
}

/** A cache may lag behind the write just before this one, so a finding that rests on one is confirmed live. */
async function settle(
  examination: Examination,
  underReview: Case,
  first: Verdict,
  cutOff: Promise<void>,
): Promise<Verdict> {
  if (first.facts.lookUps.length === 0 && !restsOnFacts(first)) return first;
  const { source } = underReview.environment;
  const uncached = source.uncached?.() ?? source;
  let urgency: Urgency = mayDeny(examination.configured) ? 'may-deny' : 'only-warns';

  const afterLookUps = async (asked: FactSource, start: Verdict): Promise<Verdict> => {
    let verdict = start;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      if (asked !== uncached && restsOnFacts(verdict)) {
        if (denies(verdict)) urgency = 'confirms-denial';
        readAhead(verdict, uncached, urgency);
      }
      if (verdict.facts.lookUps.length === 0) break;
      const answered = Promise.all(verdict.facts.lookUps.map((lookUp) => lookUp(urgency)));
      if (!(await (urgency === 'confirms-denial' ? answered : Promise.race([answered, cutOff])))) break;
      verdict = verdictOf(examination, underReview, asked);
    }
    return verdict;
  };

  const cached = await afterLookUps(source, first);
  if (!restsOnFacts(cached) || uncached === source) return cached;
  const live = await afterLookUps(uncached, verdictOf(examination, underReview, uncached));
  // Reads that the cache answered and the API server did not. Other gaps were there for the cached verdict too.
  const unconfirmed = cached.facts.questions
    .filter((question) => !(question(source) instanceof Unknown))
    .map((question) => question(uncached));
  const failure = live.facts.gaps.find((gap) => isTransient(gap) || unconfirmed.includes(gap));
  if (failure === undefined) return live;
  const { findings } = verdictOf(examination, { ...underReview, unconfirmed: failure.reason }, source);
  const lost = findings.filter(({ path }) => !live.findings.some((other) => other.path === path));
  return { ...live, findings: [...live.findings, ...lost] };
}

/** Starts all the live reads together. Left to the rule, each would wait for the one before it. */
function readAhead({ facts }: Verdict, uncached: FactSource, urgency: Urgency): void {
  for (const question of facts.questions) {
    const answer = question(uncached);
    if (answer instanceof Unknown) void answer.lookUp?.(urgency);
  }
}
