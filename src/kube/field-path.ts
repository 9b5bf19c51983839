export type PathSegments = readonly (string | number)[];

/** Writes a path as the API server does: `spec.ports[0].name`, `metadata.labels[app.kubernetes.io/name]`. */
export function formatPath(segments: PathSegments): string {
  return segments
    .map((segment, index) => {
      if (typeof segment === 'number' || !/^[A-Za-z_][\w-]*$/.test(segment)) return `[${segment}]`;
      return index === 0 ? segment : `.${segment}`;
    })
    .join('');
}

export function parsePath(path: string): PathSegments {
  return Array.from(path.matchAll(/\[([^[\]]*)\]|[^.[\]]+/g), ([plain, bracketed]) => {
    if (bracketed === undefined) return plain;
    return /^\d+$/.test(bracketed) ? Number(bracketed) : bracketed;
  });
}
