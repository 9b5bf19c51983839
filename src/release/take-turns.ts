import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 4;

// All releases under review share one turn, so that several together hold the event loop no longer than one.
let turnStart = 0;
let waiting: Promise<void> | undefined;

/** Await this between steps of long work: once a turn is used up, it lets other requests be answered. */
export async function takeTurns(): Promise<void> {
  while (performance.now() - turnStart > TURN_MS) {
    waiting ??= nextTurn().then(() => {
      waiting = undefined;
      turnStart = performance.now();
    });
    await waiting;
  }
}
