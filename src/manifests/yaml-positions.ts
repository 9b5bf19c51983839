import yaml from 'js-yaml';
import type { PathSegments } from '../kube/field-path.ts';

/** A node of a YAML document. A mapping's children are its keys and values in turn. */
export interface YamlNode {
  kind: string | null;
  value: unknown;
  /** Offsets in the text. `start` is the node's first character, past any blanks and comments. */
  start: number;
  end: number;
  children: YamlNode[];
}

const BLANKS_AND_COMMENTS = /(?:\s+|#.*)*/y;

/** Parses one document for its positions. This is slower than for its value, so do it only for a report. */
export function parsePositions(text: string, options: yaml.LoadOptions): YamlNode | undefined {
  const top: YamlNode = { kind: null, value: undefined, start: 0, end: 0, children: [] };
  const open = [top];
  yaml.load(text, {
    ...options,
    listener(event, state) {
      if (event === 'open') {
        BLANKS_AND_COMMENTS.lastIndex = state.position;
        BLANKS_AND_COMMENTS.test(text);
        open.push({ ...top, start: BLANKS_AND_COMMENTS.lastIndex, children: [] });
        return;
      }
      const node = Object.assign(open.pop() ?? top, {
        kind: state.kind,
        value: state.result,
        end: state.position,
      });
      // The parser first tries a value as the key of a mapping, which wraps it in a copy of itself.
      const [only] = node.children;
      const isWrapper = node.children.length === 1 && only !== undefined && only.value === node.value;
      open.at(-1)?.children.push(isWrapper ? only : node);
    },
  });
  return top.children[0];
}

/** The offset of a field's key or list item, or of the nearest one above it that the text holds. */
export function offsetOf(root: YamlNode | undefined, path: PathSegments): number {
  let node = root;
  let offset = root?.start ?? 0;
  for (const segment of path) {
    if (!node) break;
    const isList = node.kind === 'sequence';
    const index = isList
      ? Number(segment)
      : node.children.findLastIndex((child, at) => at % 2 === 0 && String(child.value) === String(segment));
    offset = node.children[index]?.start ?? offset;
    node = index < 0 ? undefined : node.children[isList ? index : index + 1];
  }
  return offset;
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}
