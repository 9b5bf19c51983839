export const EXIT = { clean: 0, denied: 1, badCall: 2 } as const;

/** A wrong call or unreadable input: its message is printed as it is, and the exit status is 2. */
export class UsageError extends Error {}
