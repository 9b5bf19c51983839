// Which of Istio's injectors is called, with the default install, revision 1-30-3 and its tag prod-stable.
import { readFileSync } from 'node:fs';
import { objectsOf } from '../judge.ts';
import { sharedPath } from '../shared.ts';
import { ISTIO_ON, ISTIO_POD, REVISION } from './manifests.ts';

export const NEW = '1-30-3';

export const realInjectors = (...names: string[]) =>
  names.flatMap((name) =>
    objectsOf(readFileSync(sharedPath('data', 'istio-injector', `${name}.yaml`), 'utf8')),
  );

export const INSTALLED = ['default', `revision-${NEW}`, 'tag-prod-stable'];

export const POD_LABELS = [
  {},
  { [ISTIO_POD]: 'true' },
  { [REVISION]: NEW },
  { [REVISION]: 'gone' },
  { [ISTIO_POD]: 'false' },
];

/** A namespace's labels, then for each of `POD_LABELS` a revision, `-` for none, or `!` for none though one was asked for. */
export const DECISIONS: [object, string[]][] = [
  [{}, ['-', 'default', NEW, '!', '-']],
  [ISTIO_ON, ['default', 'default', 'default', 'default', '-']],
  [{ ...ISTIO_ON, [REVISION]: NEW }, ['default', 'default', 'default', 'default', '-']],
  [{ 'istio-injection': 'disabled' }, ['-', '-', '-', '-', '-']],
  [{ 'istio-injection': 'true', [REVISION]: NEW }, ['-', '-', '-', '-', '-']],
  [{ [REVISION]: 'default' }, ['default', 'default', 'default', 'default', '-']],
  [{ [REVISION]: NEW }, [NEW, NEW, NEW, NEW, '-']],
  [{ [REVISION]: 'prod-stable' }, [NEW, NEW, NEW, NEW, '-']],
  [{ [REVISION]: 'gone' }, ['!', '!', '!', '!', '-']],
];
