// All far above real use: the API server takes no object larger than 3 MiB. docs/ci.md states them.
export const MOST_MEBIBYTES = 128;
export const MOST_NESTING = 200;
/** What aliases may add to one file, counting each value and each character of text. */
export const MOST_EXPANSION = 5_000_000;
