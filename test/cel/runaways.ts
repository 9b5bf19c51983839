// Expressions that would run for seconds or for years, each by another route, and the object that feeds them.
const range = (length: number) => Array.from({ length }, (_, index) => index);

let seed = 1;
const coinFlips = (length: number) =>
  range(length)
    .map(() => ((seed = (seed * 48271) % 2147483647) & 64 ? 'a' : 'b'))
    .join('');

export const HEAVY_OBJECT = {
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'heavy' },
  spec: {
    list: range(1000),
    copy: range(1000),
    words: range(1000).map((index) => `word-${index}`),
    maps: range(300).map((index) => ({ name: 'same', index })),
    map: Object.fromEntries(range(1000).map((index) => [`key-${index}`, index])),
    short: coinFlips(500),
    text: 'a'.repeat(100_000),
    digits: '1'.repeat(5000),
  },
};

const inLoops = (body: string) =>
  `object.spec.list.all(i, object.spec.list.all(j, object.spec.list.all(k, ${body})))`;
const doubled = (first: string, double: string, last: string) =>
  `cel.bind(x, ${first}, ${`cel.bind(x, ${double}, `.repeat(40)}${last}${')'.repeat(41)}`;

export const RUNAWAYS: Record<string, string> = {
  'nested loops': inLoops('i + j + k >= 0'),
  'loops that collect':
    'size(object.spec.list.map(i, object.spec.list.map(j, object.spec.list.map(k, [i, j])))) > 0',
  'a budget error that || would hide': `${inLoops('true')} || true`,
  'errors that all() goes past': inLoops('object.spec.missing'),
  'errors that || goes past': inLoops('object.spec.missing || true'),
  'optional indexes out of range': inLoops('!object.spec.list[?5000].hasValue()'),
  'map keys': inLoops('object.spec.map.exists(key, true)'),
  'map literals': inLoops('size({"a": i, "b": j, "c": k}) == 3'),
  'list equality': inLoops('object.spec.list == object.spec.copy'),
  'list membership': inLoops('!("none" in object.spec.words)'),
  'map membership in a list': inLoops('!({"name": "same", "index": -1} in object.spec.maps)'),
  'list concatenation': inLoops('size(object.spec.list + object.spec.copy) > 0'),
  'a doubling string': doubled('"ab"', 'x + x', 'size(x) > 0'),
  'a doubling list': doubled('[1]', 'x + x', 'size(x) > 0'),
  'a doubling tree': doubled('dyn([1])', 'dyn([x, x])', '[x] == [x]'),
  'string size': inLoops('size(object.spec.text) > 0'),
  'string search': inLoops('object.spec.text.lastIndexOf("aaaaaaaaaaaaaaaaaaab") < 0'),
  'letter case': inLoops('object.spec.short.upperAscii() != ""'),
  split: inLoops('size(object.spec.text.split("")) > 0'),
  join: inLoops('size(object.spec.words.join(object.spec.text)) > 0'),
  replace: 'size(object.spec.short.replace("a", object.spec.text).replace("a", object.spec.text)) > 0',
  sets: inLoops('sets.equivalent(object.spec.maps.filter(m, m.index < 20), object.spec.maps) || true'),
  sum: inLoops('object.spec.list.sum() > 0'),
  'a backtracking pattern': inLoops('!(object.spec.text.substring(0, 40) + "!").matches("^(a+)+$")'),
  'a wide pattern': inLoops('!object.spec.short.matches("a[ab]{100}[^ab]")'),
  'a pattern with groups': inLoops('!object.spec.short.matches("(a|b)*(a|b)*(a|b)*[^ab]")'),
  'a pattern on long text': inLoops('!object.spec.text.substring(0, 20000).matches("[ab]*[^ab]")'),
  'many matches': inLoops('size(object.spec.short.findAll("a")) > 0'),
  'ever new patterns': inLoops('!"x".matches("^" + string(j) + "-" + string(k) + "[a-z]+$")'),
  'a large new pattern': inLoops('!"x".matches(string(k) + "(a|bc|d){1000}")'),
  quantities: inLoops('quantity("1Gi").add(quantity("500m")).isGreaterThan(quantity("1"))'),
  'time zones': inLoops('timestamp("2027-01-01T00:00:00Z").getHours("Europe/Paris") >= 0'),
  'a long duration': 'duration(object.spec.digits) > duration("1s")',
};

/** A policy with the expression and, after it, a rule that denies HEAVY_OBJECT. */
export function besideBystander(expression: string) {
  const rule = { match: { kinds: 'Widget.example.com' }, message: 'm', fix: 'f', action: 'deny' };
  const bystander = { ...rule, expression: 'object.spec.maps.all(item, item.index < 100)' };
  return { customRules: { runaway: { ...rule, expression }, bystander } };
}
