// The one rule for typos: which name was meant, of those that exist.
import { closest, distance } from 'fastest-levenshtein';
import { memoized } from '../kube/indexing.ts';

/** No name of an object, key or label is longer. */
const LONGEST_NAME = 320;
/** Names that are this alike in such numbers are a series, and more of them would tell nothing. */
const MOST_ALIKE = 20;
const SEPARATORS = /[-_.:/]/g;
const SERIAL = /\d|(?<=http)s/g;

const normalized = (name: string): string => name.toLowerCase().replace(SEPARATORS, '');
const wordsOf = (name: string): string[] => name.toLowerCase().split(SEPARATORS);
const lettersOf = (text: string): string => text.split('').sort().join('');

/**
 * Whether two names differ by a typo: one character, two that are swapped, case or separators.
 * Names that differ as the members of a series do (`db-1`, `db-2`; `db-ro`, `db-rw`; `http`, `https`) are both meant.
 */
export function isTypo(first: string, second: string): boolean {
  if (first === second || Math.max(first.length, second.length) > LONGEST_NAME) return false;
  const one = normalized(first);
  const other = normalized(second);
  if (one === other) return true;
  const edits = Math.abs(one.length - other.length) > 1 ? Infinity : distance(one, other);
  if (edits > 2 || one.replace(SERIAL, '') === other.replace(SERIAL, '')) return false;
  if (edits === 2) return lettersOf(one) === lettersOf(other);
  const [words, otherWords] = [wordsOf(first), wordsOf(second)];
  const at = words.findIndex((word, index) => word !== otherWords[index]);
  const isShortWord = one.length === other.length && (words[at]?.length ?? 3) <= 2;
  return !isShortWord && Math.max(one.length, other.length) > 2;
}

/** Two names that are a typo apart share one of these. */
function typoKeysOf(name: string): string[] {
  const text = normalized(name.slice(0, LONGEST_NAME));
  return [text, ...Array.from(text, (_, at) => text.slice(0, at) + text.slice(at + 1))];
}

/** Two names share one of these if they differ in the last word, or if one has a word more at either end. */
function stemsOf(name: string): { own: string[]; wanted: string[] } {
  // A number at the end is a word of its own, as in `store2`.
  const words = wordsOf(name.slice(0, LONGEST_NAME).replace(/(?<=[a-z]{3})\d+$/, '-$&'));
  const [whole, head, tail] = [words, words.slice(0, -1), words.slice(1)].map((part) => part.join('-'));
  if (words.length < 2) return { own: [`whole ${whole}`], wanted: [`head ${whole}`, `tail ${whole}`] };
  return {
    own: [`whole ${whole}`, `head ${head}`, `tail ${tail}`],
    wanted: [`head ${whole}`, `tail ${whole}`, `whole ${head}`, `whole ${tail}`, `head ${head}`],
  };
}

function finderBy(
  keysOf: (name: string) => string[],
): (names: readonly string[], keys: string[]) => string[] {
  const indexOf = memoized((names: readonly string[]) => {
    const index = new Map<string, string[]>();
    // In a file, an item of a list may lack the name that its type promises.
    for (const name of names.filter(Boolean)) {
      for (const key of keysOf(name)) {
        const alike = index.get(key);
        if (!alike) index.set(key, [name]);
        else if (alike.length < MOST_ALIKE) alike.push(name);
      }
    }
    return index;
  });
  return (names, keys) => keys.flatMap((key) => indexOf(names).get(key) ?? []);
}

const withTypoKeys = finderBy(typoKeysOf);
const withStems = finderBy((name) => stemsOf(name).own);

/** The name that is a typo away. It is evidence of a mistake. Give the same array each time: it is indexed once. */
export function correctionOf(wrong: string, names: readonly string[]): string | undefined {
  return withTypoKeys(names, typoKeysOf(wrong)).find((name) => isTypo(wrong, name));
}

/** A name that is related, as `web-config` is to `web-settings` or to `web`. It is worth a mention, and no more. */
export function similarTo(
  wrong: string,
  names: readonly string[],
  isEligible: (name: string) => boolean = () => true,
): string | undefined {
  const relatives = withStems(names, stemsOf(wrong).wanted).filter(
    (name) => name !== wrong && isEligible(name),
  );
  return relatives.length > 0 ? closest(wrong.slice(0, LONGEST_NAME), relatives) : undefined;
}

/** The best guess among the few keys, ports or subsets that one object has. */
export function bestGuessFor(wrong: string, names: readonly string[]): string | undefined {
  return correctionOf(wrong, names) ?? similarTo(wrong, names) ?? (names.length === 1 ? names[0] : undefined);
}

/** How unlike two names are. It ranks suggestions, and is no evidence of a mistake. */
export function editsBetween(first: string, second: string): number {
  return distance(first.slice(0, LONGEST_NAME).toLowerCase(), second.slice(0, LONGEST_NAME).toLowerCase());
}

/** `did you mean "x"?`, where a name is known to be wrong and one of a fixed list must take its place. */
export function didYouMean(wrong: string, valid: readonly string[]): string {
  const [nearest] = valid.toSorted((one, other) => editsBetween(wrong, one) - editsBetween(wrong, other));
  return `did you mean "${correctionOf(wrong, valid) ?? nearest}"?`;
}
