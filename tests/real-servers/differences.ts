// Every way in which a real server's answers differ through a gateway, apart from the renaming.
import { readFileSync } from 'node:fs';
import { MODERN } from '../support/fixture-server.js';

const { version } = JSON.parse(
  readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'),
);
const TASK_TOOL = 'simulate-research-query';

const absent = () => undefined;
const sorted = (names) =>
  names
    .split(',')
    .filter((name) => name !== TASK_TOOL)
    .sort()
    .join();
const marked = (message, slug) => `The server "${slug}" asks: ${message}`;
const headed = (text, slug) =>
  `# The server "${slug}"\n\nHere its tools and prompts are named ${slug}__NAME.\n\n${text}`;

/**
 * Each row has a path, what the direct value there becomes, and the servers for which it does, if
 * not all. A reason with `revision` holds only for a client of that revision.
 */
const DIFFERENCES = [
  {
    reason: 'A gateway may serve many servers, so it gives its own name.',
    rows: [
      ['server > name', () => 'mcp-ledger'],
      ['server > version', () => version],
      ['server > title', (_, slug) => slug],
    ],
  },
  {
    reason: 'A gateway offers every kind, since it can gain servers while a client is connected.',
    rows: [
      ['capabilities > completions', () => ({}), 'app', 'memory', 'playwright'],
      ['capabilities > prompts', () => ({ listChanged: true }), 'app', 'memory', 'playwright'],
      ['capabilities > resources', () => ({ listChanged: true }), 'playwright'],
    ],
  },
  {
    reason: 'Logging, subscriptions to a resource and tasks are not relayed.',
    rows: [
      ['capabilities > logging', absent, 'everything'],
      ['capabilities > resources > subscribe', absent, 'everything', 'memory'],
      ['capabilities > tasks', absent, 'everything'],
      [`tools/list > ${TASK_TOOL}`, absent, 'everything'],
    ],
  },
  {
    reason: 'Lists are sorted by name.',
    rows: [['*/list > order', sorted, 'everything', 'memory', 'playwright']],
  },
  {
    reason: 'Instructions and questions say which server they come from.',
    rows: [
      ['instructions', headed, 'everything'],
      ['form question > message', marked, 'everything'],
      ['url question > message', marked, 'everything'],
    ],
  },
  {
    reason: "Of a definition's `_meta` only `ui` is served. This key is its deprecated spelling.",
    rows: [['tools/list > get-time > _meta > ui/resourceUri', absent, 'app']],
  },
  {
    reason: 'This revision demands caching hints on lists and reads, and the servers predate it.',
    revision: MODERN,
    rows: [
      ['*/list > ttlMs', () => 0],
      ['*/list > cacheScope', () => 'private'],
      ['resources/read * > ttlMs', () => 0, 'app', 'everything', 'memory'],
      ['resources/read * > cacheScope', () => 'private', 'app', 'everything', 'memory'],
    ],
  },
  {
    reason: 'In this revision a question with a link has no id.',
    revision: MODERN,
    rows: [['url question > elicitationId', absent, 'everything']],
  },
];

export const differencesFor = (slug, revision) =>
  DIFFERENCES.filter((group) => (group.revision ?? revision) === revision)
    .flatMap(({ rows }) => rows)
    .filter(([, , ...slugs]) => slugs.length === 0 || slugs.includes(slug))
    .map(([path, becomes]) => ({ path, becomes }));
