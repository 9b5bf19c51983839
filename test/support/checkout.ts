import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import type { Test } from 'tap';
import { ROOT } from './shared.ts';

const NOT_CHECKED_IN = ['.git', '.tap', '.tools', 'dist', 'node_modules'];

/** A folder outside the checkout, which goes when the test ends. */
export function scratchFolder(t: Test) {
  const folder = mkdtempSync(join(tmpdir(), 'toerail-scratch-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** What a clean checkout of the working tree would hold, with links to the ignored folders in `borrowed`. */
export function copyOfCheckout(t: Test, ...borrowed: string[]) {
  const folder = scratchFolder(t);
  cpSync(ROOT, folder, { recursive: true, filter: (path) => !NOT_CHECKED_IN.includes(relative(ROOT, path)) });
  for (const name of borrowed) symlinkSync(join(ROOT, name), join(folder, name));
  return folder;
}
