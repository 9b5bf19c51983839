// What `fix` says on standard error.
import { formatPath, parsePath } from '../../kube/field-path.ts';
import { describeObject, fieldAndMessage, placePrefix } from '../../output/report.ts';
import { counted } from '../../util/phrases.ts';
import type { Result } from './fix-files.ts';

const OBSTACLES = {
  unsafe: 'its text cannot be edited safely, as when an alias shares the field',
  patched: 'a kustomization patches it, and the patch must change with it',
};

function lineFor({ manifest, finding, edits, state }: Result): string {
  const place = placePrefix({ file: manifest.file, line: manifest.lineOf(parsePath(finding.path)) });
  const subject = `[toerail/${finding.rule}] ${describeObject(finding.object)}`;
  const changes = edits
    .map(({ path, value }) => `${formatPath(path)} to ${JSON.stringify(value)}`)
    .join(' and ');
  if (state === 'fixed') return `${place}fixed ${subject}: set ${changes}`;
  if (state !== 'left') return `${place}not fixed ${subject}: ${OBSTACLES[state]}; set ${changes} by hand`;
  const why = finding.action === 'audit' && !finding.note ? ' (the policy only audits this)' : '';
  return `${place}not fixed ${subject}: ${fieldAndMessage(finding)}${why}; fix: ${finding.fix.split('\n')[0]}`;
}

export function accountOf(results: readonly Result[], objects: number): string[] {
  const fixed = results.filter(({ state }) => state === 'fixed').length;
  const total = `${counted(objects, 'object')}: ${counted(fixed, 'fault')} fixed, ${results.length - fixed} not fixed`;
  return [...results.map(lineFor), total];
}
