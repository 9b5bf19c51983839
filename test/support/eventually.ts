import { setTimeout as pause } from 'node:timers/promises';

/** Polls until `probe` gives something truthy. The time limit only ends a test that has already failed. */
export async function eventually<T>(what: string, probe: () => T | Promise<T>, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await pause(50);
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}
