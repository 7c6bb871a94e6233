// The CLI must be able to tell this error without loading anything else.
export { StartupError } from '../../infrastructure/startup-error.js';
