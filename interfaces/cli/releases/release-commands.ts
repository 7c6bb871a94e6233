import { setTimeout as sleep } from 'node:timers/promises';
import { isApprovedRelease } from '../../client/release-words.js';
import type { Release } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, notFound, usageError } from '../exit.js';
import { limitOption, wholeNumber, type Command } from '../options.js';
import { count, indent, paint, SHORT_ID_LENGTH } from '../output/text.js';
import { refText } from '../review/review-lines.js';
import { fullOption, viewOf } from '../review/review-pages.js';
import { reportLines, statusSpan } from '../servers/server-lines.js';
import { changeLinesOf, markdownOf, RELEASE_COLUMNS, releaseLines } from './release-lines.js';

const POLL_MS = { first: 250, most: 5000 };
const WAIT_SECONDS = 3600;

interface Shown {
  readonly markdown?: boolean;
  readonly full?: boolean;
}
interface Submission extends Shown {
  readonly label: string;
  readonly url?: string;
  readonly wait?: boolean;
  readonly timeout: number;
}

const definitionsIn = async (cli: Cli, file: string) =>
  (await import('./lock-file.js')).readLockFile(cli, file);

/** The release with that id or start of one, or else the latest with that label. */
async function releaseNamed(cli: Cli, slug: string, name: string) {
  for await (const page of cli.api.untyped.pages('/servers/{slug}/releases', { slug })) {
    const found = (page.items as Release[]).find(
      ({ id, label }) => label === name || (name.length >= SHORT_ID_LENGTH && id.startsWith(name)),
    );
    if (found) return found;
  }
  throw notFound(
    `${slug} has no release "${name}".`,
    `To see them: mcp-ledger releases list ${slug}`,
  );
}

async function reviewLines(cli: Cli, slug: string, release: Release, { markdown, full }: Shown) {
  if (markdown) return markdownOf(cli, slug, release, full);
  const { summary, lines } = await changeLinesOf(cli, slug, release, viewOf(cli, { full }));
  return [
    paint('bold', `A release of ${slug}: ${summary}`),
    '',
    ...lines,
    ...releaseLines(release),
  ];
}

/** An installation that restarts, or a replica that is behind, does not end the wait. */
async function decided(cli: Cli, slug: string, release: Release, seconds: number) {
  const deadline = performance.now() + seconds * 1000;
  for (
    let pause = POLL_MS.first;
    release.status === 'pending';
    pause = Math.min(2 * pause, POLL_MS.most)
  ) {
    const left = deadline - performance.now();
    if (left <= 0) break;
    await sleep(Math.min(pause, left));
    release = await cli.api
      .get('/servers/{slug}/releases/{id}', { slug, id: release.id })
      .catch((error: unknown) => {
        if (error instanceof CliError && error.exitCode === EXIT.unavailable) return release;
        throw error;
      });
  }
  return release;
}

/** Says how the wait ended on stderr, so that stdout stays one document. */
async function awaitDecision(cli: Cli, slug: string, submitted: Release, seconds: number) {
  const release = await cli.terminal.progress('Waiting for a reviewer', () =>
    decided(cli, slug, submitted, seconds),
  );
  if (cli.json) cli.terminal.json(release);
  else cli.terminal.note(releaseLines(release));
  if (release.status === 'pending')
    throw new CliError(EXIT.notConfirmed, `Nobody decided within ${seconds} s.`);
  cli.failed = !isApprovedRelease(release) || release.approval?.leftOut !== 0;
}

async function submit(cli: Cli, slug: string, file: string, options: Submission) {
  const { label, url, wait, timeout } = options;
  const body = { label, url, definitions: await definitionsIn(cli, file) };
  const release = await cli.terminal.progress('Submitting', () =>
    cli.api.post('/servers/{slug}/releases', { slug, body }),
  );
  if (!cli.json) cli.terminal.print(await reviewLines(cli, slug, release, options));
  if (wait) return awaitDecision(cli, slug, release, timeout);
  if (cli.json) cli.terminal.json(release);
  cli.failed = release.status === 'rejected';
}

async function check(cli: Cli, slug: string, file: string) {
  const body = { definitions: await definitionsIn(cli, file) };
  const found = await cli.terminal.progress('Checking', () =>
    cli.api.post('/servers/{slug}/release-check', { slug, body }),
  );
  const { listed, unapproved } = found;
  cli.failed = unapproved.length > 0;
  cli.show(found, () => [
    ...reportLines(found),
    cli.failed
      ? `${unapproved.length} of ${count(listed, 'definition')} are not approved:`
      : `All of its ${count(listed, 'definition')} are approved.`,
    ...indent(unapproved.map((each) => [statusSpan(each.status), `  ${refText(each)}`])),
  ]);
}

/** Without a terminal it takes the digest that was reviewed, and the id of a rejection that it overrides. */
async function approve(
  cli: Cli,
  slug: string,
  name: string,
  { digest, override }: { digest?: string; override?: string | true },
) {
  const release = await releaseNamed(cli, slug, name);
  const { id, label, rejection } = release;
  if (rejection && override === undefined) {
    throw new CliError(
      EXIT.conflict,
      `A reviewer rejected this release: ${rejection.note}`,
      'To approve it all the same, add --override.',
    );
  }
  if (override === true && digest)
    throw usageError("With --digest, give --override the rejection's id.");
  if (digest === undefined) {
    cli.preview(await reviewLines(cli, slug, release, {}));
    const question = `${rejection ? 'Override the rejection, and approve' : 'Approve'} the release ${label}?`;
    await cli.confirm(
      question,
      `--digest ${release.digest}${rejection ? ` --override ${rejection.id}` : ''}`,
    );
  }
  const body = {
    digest: digest ?? release.digest,
    overrides: override === true ? rejection?.id : override,
  };
  cli.show(
    await cli.api.post('/servers/{slug}/releases/{id}/approve', { slug, id, body }),
    releaseLines,
  );
}

const MARKDOWN = ['--markdown', 'print it as Markdown, for a pull request'] as const;
const TIMEOUT = [
  '--timeout <seconds>',
  'exit with 7 if nobody decides within this',
  wholeNumber,
  WAIT_SECONDS,
] as const;
const ENDS = {
  withdraw: 'take a release back, so that it approves nothing further',
  finish: "close a deployed release's rollback window",
} as const;

export function releaseCommands(program: Command, cli: Cli) {
  const releases = program.define(
    'releases',
    'have what a server will list reviewed before it is deployed',
  );

  releases
    .define('submit <server> <file>', 'submit a lock file for review, and show what it changes')
    .requiredOption(
      '--label <label>',
      'such as its version; it replaces a pending release with that label',
    )
    .option('--url <url>', 'a new URL, to which the server may then move without review')
    .option(...MARKDOWN)
    .addOption(fullOption())
    .option('--wait', 'wait for the decision: exits with 0 if all of it is approved, else 1')
    .option(...TIMEOUT)
    .examples(
      'releases submit docs mcp.lock.json --label 2.5.0 --markdown',
      'releases submit docs mcp.lock.json --label 2.5.0 --wait',
    )
    .action(submit.bind(null, cli));

  releases
    .define('check <server> <file>', 'exit with 0 if all of a lock file is approved, and 1 if not')
    .examples('releases check docs mcp.lock.json')
    .action(check.bind(null, cli));

  releases
    .define('list <server>', "list a server's releases, newest first")
    .addOption(limitOption(20))
    .action(async (slug: string, { limit }: { limit: number }) =>
      cli.showList(
        await cli.api.list('/servers/{slug}/releases', { slug, limit }),
        RELEASE_COLUMNS,
        'No releases.',
      ),
    );

  releases
    .define('show <server> <release>', 'show what a release changes; name it by its label or id')
    .option(...MARKDOWN)
    .addOption(fullOption())
    .action(async (slug: string, name: string, options: Shown) => {
      const release = await releaseNamed(cli, slug, name);
      if (cli.json)
        cli.terminal.json(
          await cli.api.whole('/servers/{slug}/releases/{id}/changes', { slug, id: release.id }),
        );
      else cli.terminal.print(await reviewLines(cli, slug, release, options));
    });

  releases
    .define(
      'wait <server> <release>',
      'wait for the decision: exits with 0 if all of it is approved, else 1',
    )
    .option(...TIMEOUT)
    .action(async (slug: string, name: string, { timeout }: { timeout: number }) =>
      awaitDecision(cli, slug, await releaseNamed(cli, slug, name), timeout),
    );

  releases
    .define('approve <server> <release>', 'show a release, and approve exactly what was shown')
    .option('--digest <digest>', 'from "releases show": approve exactly that, without asking')
    .option('--override [rejection]', 'approve it although a reviewer rejected it')
    .examples('releases approve docs 2.5.0')
    .action(approve.bind(null, cli));

  releases
    .define('reject <server> <release>', 'reject a release, so that it approves nothing further')
    .requiredOption('--note <text>', 'why, for its team')
    .action(async (slug: string, name: string, body: { note: string }) => {
      const { id } = await releaseNamed(cli, slug, name);
      const release = await cli.api.post('/servers/{slug}/releases/{id}/reject', {
        slug,
        id,
        body,
      });
      cli.show(release, releaseLines);
      if (release.approval)
        cli.terminal.note([
          `What is deployed of it stays served. To stop that: mcp-ledger blocks add ${slug} NAME --note TEXT`,
        ]);
    });

  for (const verb of ['withdraw', 'finish'] as const) {
    releases
      .define(`${verb} <server> <release>`, ENDS[verb])
      .action(async (slug: string, name: string) => {
        const { id } = await releaseNamed(cli, slug, name);
        cli.show(
          await cli.api.post(`/servers/{slug}/releases/{id}/${verb}`, { slug, id }),
          releaseLines,
        );
      });
  }
}
