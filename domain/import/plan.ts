import { clientEntries } from './client-config.js';
import { badFile, parseDocument } from './document.js';
import { IMPORT_LIMITS, Skip, type Entry, type Variables } from './entry.js';
import { registrationOf, type Registration } from './registration.js';
import { registryEntries } from './server-json.js';
import { urlKey, type Address, type ImportVerdict } from './verdict.js';

type Action =
  | Extract<ImportVerdict, { action: 'skip' }>
  | (Address & { readonly action: 'keep' })
  | (Address & {
      readonly action: 'register';
      readonly header?: string | undefined;
      readonly notes: readonly string[];
    });

/** What is done about the entry named `entry`. A step holds no header value, so it may be shown. */
export type Step = Action & Pick<Entry, 'project'> & { readonly entry: string };

export interface Plan {
  /** One step for each entry, in the file's order. */
  readonly steps: readonly Step[];
  /** What the steps that register will send, by slug. */
  readonly registrations: ReadonlyMap<string, Registration>;
}

interface PlanOptions extends Partial<Variables> {
  readonly slugPrefix?: string | undefined;
  /** The names of the entries to consider, when not all. */
  readonly only?: readonly string[] | undefined;
}

function entriesOf(text: string, only: readonly string[] | undefined): Entry[] {
  const root = parseDocument(text);
  const entries = clientEntries(root) ?? registryEntries(root);
  if (entries === undefined) {
    throw badFile('The file has no "mcpServers" or "servers" object, and is not a server.json.');
  }
  const missing = only?.find((name) => !entries.some((entry) => entry.name === name));
  if (missing !== undefined) throw badFile(`The file has no entry named "${missing}".`);
  const chosen = entries.filter(({ name }) => only?.includes(name) ?? true);
  if (chosen.length > IMPORT_LIMITS.entries) {
    throw badFile(`The file has more than ${IMPORT_LIMITS.entries} entries.`);
  }
  return chosen;
}

/** Turns a file's text into a plan, knowing nothing of the installation: see `withVerdicts`. */
export function planImport(text: string, options: PlanOptions = {}): Plan {
  const { env = new Map(), inputs = new Map(), slugPrefix = '', only } = options;
  const registrations = new Map<string, Registration>();
  const slugByUrl = new Map<string, string>();

  function admit({ slug, url }: Registration) {
    const earlier = slugByUrl.get(urlKey(url));
    if (earlier) throw new Skip('duplicate', `An earlier entry, "${earlier}", has the same URL.`);
    if (registrations.has(slug)) {
      throw new Skip('slug_taken', `An earlier entry with another URL takes the slug "${slug}".`);
    }
    slugByUrl.set(urlKey(url), slug);
  }

  const steps = entriesOf(text, only).map((entry): Step => {
    const named = { entry: entry.name, project: entry.project };
    try {
      const connection = entry.connection({ env, inputs });
      const { registration, notes } = registrationOf(entry, connection, slugPrefix);
      const { slug, url, auth } = registration;
      admit(registration);
      registrations.set(slug, registration);
      const header = auth.mode === 'header' ? auth.name : undefined;
      return { ...named, action: 'register', slug, url, header, notes };
    } catch (error) {
      if (!(error instanceof Skip)) throw error;
      return { ...named, action: 'skip', reason: error.reason, message: error.message };
    }
  });
  return { steps, registrations };
}

/** The plan, given the installation's answer for each of its registrations, in their order. */
export function withVerdicts(plan: Plan, verdicts: readonly ImportVerdict[]): Plan {
  const bySlug = new Map([...plan.registrations.keys()].map((slug, at) => [slug, verdicts[at]]));
  const steps = plan.steps.map((step): Step => {
    if (step.action !== 'register') return step;
    const { entry, project, url } = step;
    const verdict = bySlug.get(step.slug);
    if (verdict?.action === 'keep') return { entry, project, ...verdict, url };
    return verdict?.action === 'skip' ? { entry, project, ...verdict } : step;
  });
  const left = [...plan.registrations].filter(([slug]) => bySlug.get(slug)?.action === 'register');
  return { steps, registrations: new Map(left) };
}
