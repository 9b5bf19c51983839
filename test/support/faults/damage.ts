// Seeded ways of spoiling a valid input: near enough to it to get past the first check.
import fc from 'fast-check';

const ODD_KEYS = ['__proto__', 'constructor', 'toString', '', 'a/b~c', '0', 'length'];
const ODD_VALUES = [
  [null, true, 0, -1, 1.5, 1e21, '', ' ', '0', '100%', '-', '*', '..', 'true', 'post-install', '90d'],
  ['\n', '\u001b[31m', '\u0000', '\ud800', '$(id)', '{{ x }}', 'a'.repeat(5000), ...ODD_KEYS],
  [[], [null], [[]], [{}], [1], ['a'], {}, { name: null }, { name: {} }, { toString: 1, valueOf: 1 }],
].flat();
const SCRAPS = [
  ['\n', '\r\n', '\t', ' ', '  ', '- ', ': ', '#', '"', "'", '[', ']', '{', '}', ',', '|', '>', '\\', '%'],
  ['\n---\n', '\n...\n', '&a ', '*a ', '<<: ', '!!binary ', '? ', '~', '\ufeff', '\u0000', 'é', '{{'],
].flat();

function placesIn(value: any, places: [parent: any, key: string][] = []) {
  if (typeof value !== 'object' || value === null) return places;
  for (const key of Object.keys(value)) {
    places.push([value, key]);
    placesIn(value[key], places);
  }
  return places;
}

/** As JSON.parse would, so that `__proto__` is a key like any other. */
function put(parent: object, key: string, value: unknown) {
  const copy = JSON.parse(JSON.stringify(value));
  Object.defineProperty(parent, key, { value: copy, enumerable: true, writable: true, configurable: true });
}

const change = fc.record({
  how: fc.constantFrom('replace', 'replace', 'replace', 'remove', 'add', 'graft'),
  at: fc.noBias(fc.nat()),
  from: fc.noBias(fc.nat()),
  key: fc.constantFrom(...ODD_KEYS),
  value: fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...ODD_VALUES) }, fc.jsonValue({ maxDepth: 2 })),
});

/** A copy with up to three fields replaced, removed, added or moved. */
export function damagedValue(originals: fc.Arbitrary<object>): fc.Arbitrary<any> {
  return fc.tuple(originals, fc.array(change, { maxLength: 3 })).map(([original, changes]) => {
    const copy = JSON.parse(JSON.stringify(original));
    for (const { how, at, from, key, value } of changes) {
      const places = placesIn(copy);
      if (places.length === 0) break;
      const [parent, name] = places[at % places.length]!;
      const [source, sourceName] = places[from % places.length]!;
      if (how === 'graft') put(parent, name, source[sourceName]);
      else if (Array.isArray(parent))
        parent.splice(
          Number(name),
          how === 'add' ? 0 : 1,
          ...(how === 'remove' ? [] : JSON.parse(JSON.stringify([value]))),
        );
      else if (how === 'remove') delete parent[name];
      else put(parent, how === 'add' ? key : name, value);
    }
    return copy;
  });
}

const splice = fc.record({
  at: fc.noBias(fc.nat()),
  cut: fc.constantFrom(0, 0, 1, 3, 20, Infinity),
  scrap: fc.oneof(
    fc.constantFrom(...SCRAPS).map((scrap) => Buffer.from(scrap)),
    fc.uint8Array({ maxLength: 3 }),
  ),
});

/** The text's bytes, with up to three pieces cut out or put in. */
export function damagedBytes(texts: fc.Arbitrary<string>): fc.Arbitrary<Buffer> {
  return fc.tuple(texts, fc.array(splice, { minLength: 1, maxLength: 3 })).map(([text, splices]) =>
    splices.reduce((bytes, { at, cut, scrap }) => {
      const start = at % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, start), scrap, bytes.subarray(start + cut)]);
    }, Buffer.from(text)),
  );
}
