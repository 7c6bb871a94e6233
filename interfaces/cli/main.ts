#!/usr/bin/env node
import { run } from './program.js';

// A reader such as `head` may leave early. The command still finishes, and cleans up.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

process.exitCode = await run(process.argv.slice(2), process);
