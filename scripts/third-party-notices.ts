// The licences of the bundled packages ask that their text goes wherever their code goes.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|copyright|notice)/i;

function bundledFolders({ outputs }: Metafile): Set<string> {
  const inputs = Object.values(outputs).flatMap((output) => Object.entries(output.inputs));
  const kept = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  return new Set(kept.flatMap(([path]) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
}

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').replaceAll('\r', '').trim();
  const { name, version, license, author } = JSON.parse(read('package.json')) as {
    name: string;
    version: string;
    license?: string;
    author?: string | { name: string };
  };
  if (!license) throw new Error(`${name} is bundled, and states no licence`);
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .sort()
    .map(read);
  const by = typeof author === 'object' ? author.name : (author ?? 'its authors');
  if (texts.length === 0) texts.push(`By ${by}. The package holds no licence file.`);
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** The name, version and licence text of every package that has code in the bundle. */
export function thirdPartyNotices(metafiles: readonly Metafile[]): string {
  const notices = new Set(
    metafiles
      .flatMap((metafile) => [...bundledFolders(metafile)])
      .map(noticeOf)
      .sort(),
  );
  const parts = ['toerail.mjs contains code from the packages below.', ...notices];
  return `${parts.join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
