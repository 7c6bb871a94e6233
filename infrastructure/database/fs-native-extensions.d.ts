// Pinned to 1.5.1, which has no types of its own: 1.6.0 crashes Node 20 on import.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock that lasts until `file` is closed, unless another holds one. */
  export function tryLock(file: number): boolean;
}
