declare module 'jsonpatch' {
  const jsonpatch: { apply_patch(document: unknown, operations: readonly unknown[]): unknown };
  export default jsonpatch;
}
