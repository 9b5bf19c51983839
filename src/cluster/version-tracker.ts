import { formatRelease, type Release } from '../kube/release.ts';
import { tableNotices } from '../rules/apis/table-notice.ts';
import { messageOf } from '../text/phrases.ts';
import { Alarm } from './alarm.ts';
import { readClusterVersion } from './connect.ts';
import type { Surroundings } from './watch-facts.ts';

const POLL_MS = 60_000;
const RETRY_MS = 2000;

/** Follows the cluster's version, so that an upgrade moves the default target. */
export class VersionTracker {
  current?: Release;
  readonly #alarm: Alarm;

  constructor(private readonly surroundings: Surroundings) {
    this.#alarm = new Alarm(surroundings.stop);
    void this.#follow();
  }

  /** For when the API server may have been replaced. */
  refresh(): void {
    this.#alarm.ring();
  }

  async #follow(): Promise<void> {
    const { client, log, stop } = this.surroundings;
    let failing = false;
    while (!stop.aborted) {
      try {
        const version = await readClusterVersion(client);
        if (version !== this.current) {
          log.info({ version: formatRelease(version) }, 'cluster version');
          for (const notice of tableNotices(version + 1)) log.warn(notice);
        }
        this.current = version;
        failing = false;
      } catch (error) {
        if (!failing) log.warn({ reason: messageOf(error) }, "cannot read the cluster's version; retrying");
        failing = true;
      }
      await this.#alarm.wait(failing ? RETRY_MS : POLL_MS);
    }
  }
}
