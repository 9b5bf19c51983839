// Go's time.ParseDuration and Duration.String, in nanoseconds.
const SECOND = 1_000_000_000n;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
const LONGEST = 2n ** 63n - 1n;

const GO_UNITS: ReadonlyMap<string, bigint> = new Map([
  ['ns', 1n],
  ...['us', '\u00b5s', '\u03bcs'].map((unit) => [unit, 1000n] as const),
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);

/** What people write though Go does not read it. A year is 365 days. */
const HUMAN_UNITS: ReadonlyMap<string, bigint> = new Map([
  ...GO_UNITS,
  ...['H', 'hour', 'hours'].map((unit) => [unit, HOUR] as const),
  ...['d', 'D', 'day', 'days'].map((unit) => [unit, 24n * HOUR] as const),
  ...['w', 'week', 'weeks'].map((unit) => [unit, 7n * 24n * HOUR] as const),
  ...['y', 'Y', 'year', 'years'].map((unit) => [unit, 365n * 24n * HOUR] as const),
]);

function parse(text: string, units: ReadonlyMap<string, bigint>): bigint | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0n;
  const term = /0*(\d{0,19})(?:\.(\d*))?([^\d.]+)/y;
  let total = 0n;
  do {
    const [written = '', whole = '', fraction = '', name = ''] = term.exec(unsigned) ?? [];
    const unit = units.get(name);
    if (unit === undefined || !/\d/.test(written)) return undefined;
    // Go computes the fraction in floating point, and the text must match Go's to the nanosecond.
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(digits) * (Number(unit) / 10 ** digits.length)));
  } while (term.lastIndex < unsigned.length);
  if (total > LONGEST) return undefined;
  return text.startsWith('-') ? -total : total;
}

export function parseDuration(value: unknown): bigint | undefined {
  return typeof value === 'string' ? parse(value, GO_UNITS) : undefined;
}

/** What a text such as `90d` or `1 year` was meant to say. */
export function guessDuration(value: unknown): bigint | undefined {
  return typeof value === 'string' ? parse(value.replaceAll(' ', ''), HUMAN_UNITS) : undefined;
}

function decimal(value: bigint, unit: bigint): string {
  const fraction = String(unit + (value % unit))
    .slice(1)
    .replace(/0+$/, '');
  return `${value / unit}${fraction && `.${fraction}`}`;
}

/** Hours are the largest unit, and every smaller one down to seconds is written: `672h0m0s`. */
export function formatDuration(duration: bigint): string {
  if (duration < 0n) return `-${formatDuration(-duration)}`;
  if (duration === 0n) return '0s';
  if (duration < 1000n) return `${duration}ns`;
  if (duration < 1_000_000n) return `${decimal(duration, 1000n)}\u00b5s`;
  if (duration < SECOND) return `${decimal(duration, 1_000_000n)}ms`;
  const hours = duration >= HOUR ? `${duration / HOUR}h` : '';
  const minutes = duration >= MINUTE ? `${(duration / MINUTE) % 60n}m` : '';
  return `${hours}${minutes}${decimal(duration % MINUTE, SECOND)}s`;
}
