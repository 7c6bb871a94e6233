import { StartupError } from '../root/startup-error.js';
import { CliError, EXIT } from './exit.js';

/** A setting, a port or the storage at fault is a message, not a stack trace. */
export function explain(error: unknown): never {
  if (!(error instanceof StartupError)) throw error;
  throw new CliError(EXIT.failed, error.message.replaceAll('\n', ' '));
}
