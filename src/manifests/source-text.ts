/** The decoded text of a file, with its line ends as they were written. */
export class SourceText {
  #lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly text: string,
  ) {}

  /** Counts from 1. */
  lineAt(offset: number): number {
    const starts = this.#starts();
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  line(number: number): string {
    const starts = this.#starts();
    return this.text.slice(starts[number - 1] ?? this.text.length, starts[number]).trimEnd();
  }

  #starts(): number[] {
    if (this.#lineStarts) return this.#lineStarts;
    const starts = [0];
    // test() makes no match object, of which a large file would need millions.
    for (const lineEnd = /\r\n?|\n/g; lineEnd.test(this.text);) starts.push(lineEnd.lastIndex);
    return (this.#lineStarts = starts);
  }
}

/** As for kubectl, only a byte order mark makes a file anything but UTF-8. */
export function encodingOf(bytes: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8';
}

/** The text has no byte order mark. */
export function decode(file: string, bytes: Uint8Array): SourceText {
  return new SourceText(file, new TextDecoder(encodingOf(bytes)).decode(bytes));
}
