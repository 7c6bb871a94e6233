import { setTimeout as sleep } from 'node:timers/promises';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { AuditEntry, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import { shortTime, visible, visibleJson } from '../output/text.js';

const RECONNECT_MS = 1000;

export const ENTRY_COLUMNS = {
  index: ({ index }: AuditEntry) => index,
  time: ({ at }: AuditEntry) => shortTime(at),
  actor: ({ actorLabel }: AuditEntry) => actorLabel,
  action: ({ action }: AuditEntry) => action,
  target: ({ target, targetLabel }: AuditEntry) => `${target.type} ${targetLabel}`,
  team: ({ team }: AuditEntry) => team ?? '-',
  summary: ({ summary }: AuditEntry) => summary,
};

async function* messagesOf(chunks: AsyncIterable<Uint8Array>) {
  const decoder = new TextDecoder();
  const arrived: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => arrived.push(message) });
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* arrived.splice(0);
  }
}

/** Yields each entry once and in order. After the first connection, an outage is waited out. */
async function* follow(cli: Cli, query: Input<'/audit/tail'>): AsyncGenerator<AuditEntry> {
  let next: number | undefined;
  for (let isConnected = false; ; isConnected = false) {
    try {
      const chunks = cli.api.stream('/audit/tail', { ...query, start: next ?? query.start });
      for await (const { event, data } of messagesOf(chunks)) {
        if (event === 'ready') {
          next = (JSON.parse(data) as { start: number }).start;
          isConnected = true;
          cli.terminal.note([`Following from entry ${next}.`]);
        } else if (event === 'entry') {
          const entry = JSON.parse(data) as AuditEntry;
          next = entry.index + 1;
          yield entry;
        } else if (event === 'end') {
          const { code, detail } = JSON.parse(data) as { code: string; detail: string };
          if (code === 'forbidden' || code === 'unauthenticated')
            throw new CliError(EXIT.denied, detail);
        }
      }
    } catch (error) {
      const isOutage = error instanceof CliError && error.exitCode === EXIT.unavailable;
      if (!isOutage || next === undefined) throw error;
    }
    if (isConnected) cli.terminal.note(['The connection has ended. Reconnecting…']);
    await sleep(RECONNECT_MS);
  }
}

const lineOf = (entry: AuditEntry) =>
  visible(
    Object.values(ENTRY_COLUMNS)
      .map((cell) => cell(entry))
      .join('  '),
  );

/** Prints a line for each entry, as fast as stdout takes them, and stops after `limit`. */
export async function tail(cli: Cli, query: Input<'/audit/tail'>, limit = Infinity) {
  async function* lines() {
    if (limit === 0) return;
    let shown = 0;
    for await (const entry of follow(cli, query)) {
      const line = cli.json ? visibleJson(entry).replace(/\n */g, '') : lineOf(entry);
      yield Buffer.from(`${line}\n`);
      if (++shown === limit) return;
    }
  }
  await cli.terminal.data(lines());
}
