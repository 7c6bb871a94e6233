type Write = (fields: Record<string, unknown>, message: string) => void;

/** Structured logging. An error goes in the field `err`. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}
