/** A problem that the operator can mend. It names the setting and is printed without a stack. */
export class StartupError extends Error {}
