/** `make chaos` runs the fault suite at full size, and `make test` a short form of it. */
export const IS_FULL = process.env.CHAOS === 'full';
