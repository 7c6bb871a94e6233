#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../version.js';

const program = new Command('mcp-ledger')
  .description('A registry and gateway that serves only approved MCP definitions.')
  .version(VERSION);

program
  .command('serve')
  .description('run the API and the gateways, with settings from the environment')
  .action(async () => (await import('./serve.js')).serve());

await program.parseAsync().catch(async (error: unknown) => {
  const { StartupError } = await import('../root/installation.js');
  console.error(error instanceof StartupError ? error.message : error);
  process.exitCode = 1;
});
