export interface Row {
  measure: string;
  toerail: string;
  against: string;
  result: string;
  target: string;
  /** Undefined for a figure that has no target. */
  isMet?: boolean;
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)]!;
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

export function atMost(ratio: number, limit: number): Pick<Row, 'result' | 'target' | 'isMet'> {
  return { result: `${ratio.toFixed(2)}×`, target: `≤ ${limit}×`, isMet: ratio <= limit };
}

/** Measures each in turn, round after round, so that a slow spell of the machine falls on all of them. */
export async function interleaved<Name extends string, Sample>(
  rounds: number,
  measures: Record<Name, () => Promise<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(measures) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Name, Sample[]>;
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length]!;
      samples[name].push(await measures[name]());
    }
  }
  return samples;
}

export function progress(step: string): void {
  console.error(`bench: ${step}`);
}
