import { relative, sep } from 'node:path';
import { STDIN_NAME } from '../manifests/files.ts';

/** A file as a code host names it: from the checkout's root, with forward slashes. Standard input has none. */
export function repositoryPath(file: string | undefined): string | undefined {
  if (file === undefined || file === STDIN_NAME) return undefined;
  return relative(process.env.GITHUB_WORKSPACE || '.', file).replaceAll(sep, '/');
}
