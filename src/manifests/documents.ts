import type { PathSegments } from '../kube/field-path.ts';
import { KUBECTL_YAML } from './kubectl-yaml.ts';
import type { SourceText } from './source-text.ts';
import { offsetOf, parsePositions, type YamlNode } from './yaml-positions.ts';

const LEADING_API_VERSION = /^(?:(?:#.*)?\r?\n){0,100}apiVersion: /;

/** One YAML document or JSON value: `source.text.slice(start, end)`, without the `---` lines around it. */
export class Document {
  #positions?: YamlNode;

  constructor(
    readonly source: SourceText,
    readonly start: number,
    readonly end: number,
    /** Its value, if that is known already. In a file it is JSON's: telling JSON from YAML takes parsing it. */
    readonly json?: unknown,
  ) {}

  get text(): string {
    return this.source.text.slice(this.start, this.end);
  }

  /** The file's line for a field, or for the nearest one above it. The first call parses the document again. */
  lineOf(path: PathSegments): number {
    // The commonest finding is on apiVersion, which most documents start with.
    const start = path[0] === 'apiVersion' ? LEADING_API_VERSION.exec(this.text) : null;
    if (start && !this.text.includes('\napiVersion', start[0].length)) {
      return this.source.lineAt(this.start + start[0].length);
    }
    try {
      this.#positions ??= parsePositions(this.text, KUBECTL_YAML);
    } catch {
      // Not quite all JSON is YAML. Its findings then point at the document's start.
      this.#positions = { kind: null, value: undefined, start: 0, end: 0, children: [] };
    }
    return this.source.lineAt(this.start + offsetOf(this.#positions, path));
  }
}

/** Splits as kubectl does: JSON values for as long as they parse, then YAML at each line that starts `---`. */
export function* documentsOf(source: SourceText): Generator<Document> {
  let offset = 0;
  for (let document; (document = jsonAt(source, offset)); offset = document.end) yield document;

  const markers = /(?<![^\n\r])(?:---|\.\.\.)(?![^\s#])[ \t]*(?:#[^\n\r]*)?(?:\r\n?|\n)?\ufeff?/g;
  let hasEnded = false;
  while (offset < source.text.length) {
    markers.lastIndex = offset;
    const marker = markers.exec(source.text);
    const end = marker?.index ?? source.text.length;
    // kubectl ignores whatever lies between `...` and the next `---`.
    if (end > offset && !hasEnded) yield new Document(source, offset, end);
    hasEnded = marker?.[0].startsWith('.') ?? false;
    offset = end + (marker?.[0].length ?? 0);
  }
}

function jsonAt(source: SourceText, offset: number): Document | undefined {
  const opening = /\s*(?=\{\s*["}])/y;
  opening.lastIndex = offset;
  if (!opening.test(source.text)) return undefined;
  const start = opening.lastIndex;
  const end = endOfJsonObject(source.text, start);
  try {
    return new Document(source, start, end, JSON.parse(source.text.slice(start, end)));
  } catch {
    return undefined;
  }
}

function endOfJsonObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += Number(character === '\\');
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}
