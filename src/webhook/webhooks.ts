import { review } from '../engine/review.ts';
import type { Environment } from '../engine/environment.ts';
import { framesOf } from '../engine/run-rule.ts';
import type { Write } from '../delivery/write.ts';
import { isPolicyConfigMap } from '../policy/config-map.ts';
import { reviewAfterGate, reviewRelease } from '../helm/index.ts';
import { isReleaseRecord, isWrittenAfterGate } from '../delivery/helm.ts';
import { requestedWrite } from './requested-write.ts';
import { requestIn } from './envelope.ts';
import { mutate } from './mutate.ts';
import { observe } from './observe.ts';
import { report } from './reporter.ts';
import { type AdmissionResponse, type Decision, NOTHING, responseOf } from './response.ts';
import { type PolicyHome, reviewPolicy } from './review-policy.ts';
import { SecondLooks, type SecondLookServices } from './second-look.ts';
import { WriteCounter } from './write-counter.ts';

export const WEBHOOK_NAMES = ['validate', 'mutate', 'observe'] as const;
export type WebhookName = (typeof WEBHOOK_NAMES)[number];

export interface WebhookServices extends SecondLookServices {
  policyHome: PolicyHome;
}

/** On the `performance.now()` clock. */
export interface Timing {
  start: number;
  /** Of look-ups. */
  deadline: number;
  /** The response goes out by then, whatever is still running. */
  answerBy: number;
}

const OUT_OF_TIME: Decision = {
  ...NOTHING,
  notices: ['[toerail] not checked, as the review ran out of time; run "toerail check --cluster" on it'],
};

/** From an AdmissionReview to its response, with no HTTP. */
export class Webhooks {
  readonly #writes = new WriteCounter();
  readonly #secondLooks: SecondLooks;

  constructor(private readonly services: WebhookServices) {
    this.#secondLooks = new SecondLooks(services);
  }

  /** Throws a BadRequest for a body that is no review. Any other failure allows the request. */
  async answer(webhook: WebhookName, body: unknown, timing: Timing): Promise<AdmissionResponse> {
    const { start, deadline, answerBy } = timing;
    const request = requestIn(body);
    const write = requestedWrite(request);
    const { metrics, log } = this.services;
    let response: AdmissionResponse = { uid: request.uid, allowed: true };
    let result = 'allowed';
    try {
      if (write) {
        const environment = this.services.environmentUntil(deadline, true);
        const decision = await decidedBy(answerBy, this.#decide(webhook, write, environment, timing));
        response = responseOf(request.uid, write, decision);
        result = decision === OUT_OF_TIME ? 'error' : resultOf(response);
        if (response.auditAnnotations) report(write, decision, environment.policy, this.services);
        if (webhook === 'validate') this.#secondLooks.follow(write, decision, environment.policy);
      }
    } catch (error) {
      result = 'error';
      const at = framesOf(error);
      log.write('error', `failed ${at[0]}`, { webhook, at }, 'a review failed');
      if (response.allowed)
        response.warnings = ['[toerail] the review failed, so the request was allowed unjudged'];
    }
    metrics.countReview(webhook, result, (performance.now() - start) / 1000);
    return response;
  }

  #decide(
    webhook: WebhookName,
    write: Write,
    environment: Environment,
    { deadline, answerBy }: Timing,
  ): Promise<Decision> {
    if (webhook === 'mutate') return mutate(write, environment);
    if (webhook === 'observe') return observe(write, environment, this.#writes, this.services.metrics);
    if (isPolicyConfigMap(write.object))
      return reviewPolicy(write, environment, this.services.policyHome, deadline);
    // Past the deadline no object waits for a look-up, so most of the time that is left still goes to judging.
    if (isReleaseRecord(write.object))
      return reviewRelease(write, environment, answerBy - (answerBy - deadline) / 3);
    return (isWrittenAfterGate(write, environment) ? reviewAfterGate : review)(write, environment);
  }
}

/** An answer that comes too late is lost, and under `failurePolicy: Ignore` its write gets in with no word. */
function decidedBy(time: number, deciding: Promise<Decision>): Promise<Decision> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, time - performance.now(), OUT_OF_TIME);
    deciding.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

function resultOf({ allowed, patch, warnings }: AdmissionResponse): string {
  if (!allowed) return 'denied';
  if (patch) return 'mutated';
  return warnings ? 'warned' : 'allowed';
}
