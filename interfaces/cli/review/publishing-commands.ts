import { Option } from 'commander';
import { QUEUES } from '../../../domain/review/changes.js';
import type { Input, Server } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import type { Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { count } from '../output/text.js';
import { block, blockedLine, offerBlock } from '../servers/block-commands.js';
import { definitionLines, serverLines, statusSpan } from '../servers/server-lines.js';
import { changeLines } from './review-lines.js';
import { viewOf } from './review-pages.js';

const QUEUE_COLUMNS: Columns<Server> = {
  server: ({ slug }) => slug,
  team: ({ team }) => team,
  status: ({ status }) => statusSpan(status),
  waiting: ({ status, undecidedChanges, waitingReleases: { length } }) =>
    status === 'pending'
      ? 'the whole server'
      : count(undecidedChanges, 'change') + (length > 0 ? `, ${count(length, 'release')}` : ''),
  rejected: ({ status, rejectedChanges }) =>
    status === 'rejected' ? 'the whole server' : count(rejectedChanges, 'change'),
  'review with': ({ status, slug, waitingReleases: [release] }) => {
    if (status === 'pending') return `mcp-ledger approve ${slug}`;
    return release
      ? `mcp-ledger releases approve ${slug} ${release.id}`
      : `mcp-ledger changes ${slug}`;
  },
};

const digestOption = () =>
  new Option('--digest <digest>', 'from "servers show": approve exactly that, without asking');

const definitions = ({ listed, rejectedChanges }: Server) =>
  count(listed - rejectedChanges, 'definition');

const leavingOut = ({ rejectedChanges }: Server) =>
  rejectedChanges > 0 ? `, leaving out ${count(rejectedChanges, 'rejected change')}` : '';

/** Shows all that the server's digest stands for, and gives the digest if the reviewer agrees. */
async function review(cli: Cli, server: Server) {
  const { slug, revision: at, digest } = server;
  const all = await cli.api.list('/servers/{slug}/capabilities', { slug, at });
  const listed = all.filter(({ status }) => status !== 'gone');
  const changes = await cli.api.list('/servers/{slug}/changes', { slug, at });
  const view = viewOf(cli, { brief: true });
  cli.preview([
    ...listed.flatMap(definitionLines),
    '',
    ...changes
      .filter(
        ({ risk, findingCount, rejectionNote }) =>
          risk === 'high' || findingCount > 0 || rejectionNote !== undefined,
      )
      .flatMap((one) => changeLines(one, view)),
    ...serverLines(server),
  ]);
  await cli.confirm(
    `Approve ${slug} with ${definitions(server)}${leavingOut(server)}?`,
    `--digest ${digest}`,
  );
  return digest;
}

function reviewWaiting(cli: Cli, server: Server) {
  const { slug, status } = server;
  if (status === 'pending') return review(cli, server);
  throw new CliError(
    EXIT.conflict,
    `The server "${slug}" is ${status}, so it does not wait for review.`,
    status === 'published'
      ? `To review what has changed since: mcp-ledger changes ${slug}`
      : `Its team sends it for review with: mcp-ledger publish ${slug}`,
  );
}

function outcomeOf(server: Server) {
  const { slug, status, undecidedChanges } = server;
  switch (status) {
    case 'pending':
      return `${slug} waits for a platform admin to review it.`;
    case 'published':
      return undecidedChanges === 0
        ? `${slug} is published, with ${definitions(server)} approved${leavingOut(server)}.`
        : `${slug} is published, with ${count(undecidedChanges, 'change')} still pending.`;
    case 'rejected':
      return `${slug} is rejected, and out of the catalog.`;
    case 'private':
      return `${slug} is private, and out of the catalog.`;
  }
}

export function publishingCommands(program: Command, cli: Cli) {
  async function serverOf(slug: string) {
    await cli.holdTo('/servers/{slug}', slug);
    return cli.api.get('/servers/{slug}', { slug });
  }

  const show = (server: Server) => cli.show(server, () => [outcomeOf(server)]);

  program
    .define('queue', 'list the servers that wait for a decision')
    .choice('--state <state>', 'or those with a rejection, or in an archived team', QUEUES)
    .action(async ({ state }: Input<'/review-queue'>) => {
      const servers = await cli.api.list('/review-queue', { state });
      const none = state === 'rejected' ? 'Nothing is rejected.' : 'Nothing waits for review.';
      cli.showList(servers, QUEUE_COLUMNS, none);
    });

  program
    .command('publish <server>')
    .description('send a server for review or, under self-publish, approve it yourself')
    .addOption(digestOption())
    .action(async (slug: string, { digest }: { digest?: string }) => {
      const server = await serverOf(slug);
      const approves = server.publishingPolicy === 'self_publish' && server.status !== 'published';
      const body = { digest: digest ?? (approves ? await review(cli, server) : undefined) };
      show(await cli.api.post('/servers/{slug}/publish', { slug, body }));
    });

  program
    .command('approve <server>')
    .description('show a server that waits for review, and approve exactly what was shown')
    .addOption(digestOption())
    .examples('approve docs', 'approve docs --digest "$REVIEWED_DIGEST"')
    .action(async (slug: string, { digest }: { digest?: string }) => {
      const body = { digest: digest ?? (await reviewWaiting(cli, await serverOf(slug))) };
      show(await cli.api.post('/servers/{slug}/approve', { slug, body }));
    });

  program
    .define('reject <server>', 'reject a server, which takes it out of the catalog')
    .requiredOption('--note <text>', 'why, for its team')
    .option('--block', "also block it, on its team's own gateways too")
    .examples('reject docs --note "delete_page must ask first"')
    .action(async (slug: string, { note, block: blocks }: { note: string; block?: boolean }) => {
      if (blocks) cli.terminal.note([blockedLine(slug, await block(cli, slug, undefined, note))]);
      const server = await cli.api.post('/servers/{slug}/reject', { slug, body: { note } });
      show(server);
      if (!blocks) offerBlock(cli, server);
    });

  program
    .define('withdraw <server>', 'make a server private again')
    .confirms()
    .action(async (slug: string) => {
      if ((await serverOf(slug)).status === 'published') {
        await cli.confirm(`Take ${slug} out of the catalog and of platform gateways?`);
      }
      show(await cli.api.post('/servers/{slug}/withdraw', { slug }));
    });
}
