import { registrationInput } from '../../../application/servers/settings-input.js';
import { same } from '../../../domain/changes.js';
import { Refusal } from '../../../domain/refusal.js';
import { refuseClashes } from '../../../domain/server/clashes.js';
import type { ServerSettings } from '../../../domain/server/settings.js';
import type { Refresh, Server, ServerEdit } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { comparable, serverDefaults, serverEntry } from './entries.js';
import type { ServerEntry } from './file-schema.js';
import { checked, fieldProblems, Problems, type FieldErrors, type Path } from './problems.js';
import { withSecrets } from './secrets.js';
import { changedMeanwhile, changesOf, type Planning, type Step, type Subject } from './step.js';

async function selectedBy(cli: Cli, slug: string) {
  const { gateways, others = 0 } = await cli.api.get('/servers/{slug}/gateways', { slug });
  return { gateways: gateways.map((gateway) => gateway.slug), others };
}

/** A server's revision moves with every reading, so its settings themselves are compared. */
async function requireAsPlanned(cli: Cli, planned: Server) {
  const { slug } = planned;
  const state = (server: Server) => [server.id, server.status, server.auth, serverEntry(server)];
  await cli.api.holdTo('/servers/{slug}', slug);
  const present = await cli.api.get('/servers/{slug}', { slug });
  if (!same(state(present), state(planned))) throw changedMeanwhile();
}

/** Takes note of a server that was saved. A reading that failed is only a warning. */
function saved(planning: Planning, { server, refresh }: { server: Server; refresh?: Refresh }) {
  const { slug, enabled, readerLapse } = server;
  planning.servers.set(slug, server);
  planning.toBeRead.delete(slug);
  if (!enabled) return {};
  if (readerLapse) return { warnings: [`To have it read, run: mcp-ledger authorize ${slug}`] };
  return refresh?.ok === false ? { warnings: [`It was not read. ${refresh.error.message}`] } : {};
}

/** Registering has no preview, so the API's rules are applied here. */
function requireValid(settings: object, path: Path) {
  const parsed = checked(registrationInput, settings, path);
  try {
    refuseClashes(parsed as unknown as ServerSettings);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Problems(fieldProblems(error.details.errors as FieldErrors, path));
  }
}

export async function serverStep(
  planning: Planning,
  subject: Subject & { readonly team: string },
  entry: ServerEntry,
  path: Path,
): Promise<Step> {
  const { cli } = planning;
  const { slug, team } = subject;
  const found = planning.servers.get(slug);
  if (found && found.team !== team) {
    const message = `is a server of the team ${found.team}, and a server cannot change teams`;
    throw new Problems([{ path, message }]);
  }
  const all = { ...serverDefaults(slug), ...entry };
  const { auth, sent: secrets } = withSecrets(planning, all, found, path);
  const settings = { ...all, auth } satisfies ServerEdit;
  requireValid({ ...settings, slug }, path);

  if (found === undefined) {
    planning.toBeRead.add(slug);
    const changes = changesOf(serverDefaults(slug), comparable(slug, entry)).map(
      ({ setting, after }) => ({ setting, after }),
    );
    const body = { ...settings, slug };
    const run = async () =>
      saved(planning, await cli.api.post('/teams/{team}/servers', { team, body }));
    return { report: { action: 'create', ...subject, changes, secrets }, path, run };
  }

  const present = serverEntry(found);
  const changes = changesOf(comparable(slug, present), comparable(slug, entry, present));
  const names = new Set(changes.map(({ setting }) => setting));
  if (secrets.length > 0) names.add('auth');
  if (names.size === 0) return { report: { action: 'keep', ...subject }, path };
  const body: ServerEdit = Object.fromEntries(
    Object.entries(settings).filter(([name]) => names.has(name)),
  );
  const { effects } = await cli.api.post('/servers/{slug}/edit-preview', { slug, body });
  const causes = (effect: string) => effects.some(({ code }) => code === effect);
  if (causes('reads_again')) planning.toBeRead.add(slug);
  const withdraws = causes('returns_to_review') || causes('stops_service');
  const impact = withdraws ? { selectedBy: await selectedBy(cli, slug) } : {};
  return {
    report: { action: 'update', ...subject, changes, secrets, effects, ...impact },
    path,
    async run() {
      await requireAsPlanned(cli, found);
      return saved(planning, await cli.api.patch('/servers/{slug}', { slug, body }));
    },
  };
}

/** For a server that its team's part of the file, at `path`, lacks. */
export async function extraServerStep(
  { cli, options }: Planning,
  server: Server,
  path: Path,
): Promise<Step> {
  const { slug, team, status } = server;
  const subject = { kind: 'server', slug, team } as const;
  if (!options.prune) return { report: { action: 'extra', ...subject }, path };
  const warnings = status === 'published' ? ['It is published, and will leave the catalog.'] : [];
  return {
    report: { action: 'delete', ...subject, selectedBy: await selectedBy(cli, slug), warnings },
    path,
    async run() {
      await requireAsPlanned(cli, server);
      await cli.api.delete('/servers/{slug}', { slug });
    },
  };
}
