/** Evidence that does not hold, or cannot be read as evidence. The message says why. */
export class Unverified extends Error {}
