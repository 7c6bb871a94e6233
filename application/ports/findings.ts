export interface Finding {
  readonly check: string;
  readonly status: 'ok' | 'warning' | 'failed';
  readonly message: string;
  /** What to do about it, where the message does not say. */
  readonly remedy?: string | undefined;
}

/** The three ways in which `check` can come out. */
export function outcomesOf(check: string) {
  const outcome =
    (status: Finding['status']) =>
    (message: string, remedy?: string): Finding => ({ check, status, message, remedy });
  return { ok: outcome('ok'), warning: outcome('warning'), failed: outcome('failed') };
}

/** The problems that were found, or else `fine`. */
export function problemsOr(fine: Finding, ...problems: (Finding | false | undefined)[]) {
  const found = problems.filter((problem) => typeof problem === 'object');
  return found.length > 0 ? found : [fine];
}
