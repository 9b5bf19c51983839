import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 2;

// All releases under review share one turn, so that several together hold the event loop no longer than one.
let turnStart = 0;
let waiting: Promise<void> | undefined;
let lastStart: Promise<void> = Promise.resolve();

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

/** Maps a few items at a time. Queueing a promise for each of thousands would itself take many turns. */
export async function mapInTurns<Item, Result>(
  items: readonly Item[],
  atOnce: number,
  map: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) {
      // In single file, or all would see that the turn has time left before any had used it.
      await (lastStart = lastStart.then(takeTurns));
      results[index] = await map(item);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return results;
}
