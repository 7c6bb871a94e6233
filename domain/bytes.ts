export const MIB = 1024 * 1024;

export const inMebibytes = (bytes: number) => `${Number((bytes / MIB).toFixed(2))} MiB`;
