import { clientEntries, flatEntries } from './client-config.js';
import { parseDocument } from './document.js';
import { IMPORT_LIMITS, Skip, type Bridge, type Entry, type Variables } from './entry.js';
import { badFile } from './file-problems.js';
import { addressOf, registrationOf, type Registration } from './registration.js';
import { placeWords, type Place } from './sent-values.js';
import { registryEntries } from './server-json.js';
import { addressKey, twinKey, twinWarning, type Address } from './twins.js';
import type { ImportVerdict } from './verdict.js';

type Action =
  | (Extract<ImportVerdict, { action: 'skip' }> & { readonly bridge?: Bridge | undefined })
  | (Address & {
      readonly action: 'keep';
      /** The entry has credentials, and the server keeps its own. */
      readonly credentialsLeftOut: boolean;
    })
  | (Address & {
      readonly action: 'register';
      /** The name of the first secret header. */
      readonly header?: string | undefined;
      readonly secrets: readonly Place[];
      /** The slug of a server or an earlier entry with nearly the same URL. */
      readonly twin?: string | undefined;
      readonly notes: readonly string[];
    });

/** What is done about the entry named `entry`. A step holds no secret, so it may be shown. */
export type Step = Action & Pick<Entry, 'project'> & { readonly entry: string };

export interface Plan {
  /** One step for each entry, in the file's order. */
  readonly steps: readonly Step[];
  /** What to ask the installation about: each entry whose URL is known, by its step's index. */
  readonly addresses: ReadonlyMap<number, Address>;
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
  const entries = clientEntries(root) ?? registryEntries(root) ?? flatEntries(root);
  if (entries === undefined) {
    throw badFile(
      'The file has no "mcpServers", "servers" or "mcp_servers", ' +
        "and is not a server.json or a plugin's .mcp.json.",
    );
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
  const addresses = new Map<number, Address>();
  const slugByAddress = new Map<string, string>();
  const twins = new Map<string, string>();

  /** Gives the slug of an earlier entry with nearly the same URL, if there is one. */
  function admit(registration: Registration, choice: string) {
    const { slug } = registration;
    const key = addressKey(registration) + choice;
    const earlier = slugByAddress.get(key);
    if (earlier) throw new Skip('duplicate', `An earlier entry, "${earlier}", has the same URL.`);
    if (registrations.has(slug)) {
      throw new Skip('slug_taken', `An earlier entry for another server takes the slug "${slug}".`);
    }
    const twin = twins.get(twinKey(registration));
    slugByAddress.set(key, slug);
    twins.set(twinKey(registration), twin ?? slug);
    return twin;
  }

  const steps = entriesOf(text, only).map((entry, index): Step => {
    const named = { entry: entry.name, project: entry.project };
    try {
      const connection = entry.connection({ env, inputs });
      const address = addressOf(entry, connection, slugPrefix);
      addresses.set(index, address);
      const { registration, choice, described } = registrationOf(entry, connection, address);
      const twin = admit(registration, choice);
      registrations.set(registration.slug, registration);
      const header = described.secrets.find((place) => place.in === 'header')?.name;
      return { ...named, action: 'register', ...described, header, twin };
    } catch (error) {
      if (!(error instanceof Skip)) throw error;
      const { reason, message, bridge } = error;
      return { ...named, action: 'skip', reason, message, bridge };
    }
  });
  return { steps, addresses, registrations };
}

function withVerdict(
  step: Step,
  { url, query, headers }: Address,
  verdict: ImportVerdict | undefined,
): Step {
  const { entry, project } = step;
  const isSurplus = step.action === 'skip' && ['duplicate', 'slug_taken'].includes(step.reason);
  if (verdict === undefined || isSurplus) return step;
  if (verdict.action === 'keep') {
    const credentialsLeftOut = step.action !== 'register' || step.secrets.length > 0;
    return { entry, project, ...verdict, url, query, headers, credentialsLeftOut };
  }
  if (step.action !== 'register') return step;
  if (verdict.action === 'skip') return { entry, project, ...verdict };
  return { ...step, twin: verdict.twin ?? step.twin };
}

/** The plan, given the installation's answer for each of its addresses, in their order. */
export function withVerdicts(plan: Plan, verdicts: readonly ImportVerdict[]): Plan {
  const byStep = new Map([...plan.addresses.keys()].map((index, at) => [index, verdicts[at]]));
  const steps = plan.steps.map((step, index) => {
    const address = plan.addresses.get(index);
    return address ? withVerdict(step, address, byStep.get(index)) : step;
  });
  const wanted = new Set(steps.flatMap((step) => (step.action === 'register' ? step.slug : [])));
  const left = [...plan.registrations].filter(([slug]) => wanted.has(slug));
  return { ...plan, steps, registrations: new Map(left) };
}

/** Which of a step's values will be secret, and which anybody who reads the log will see. */
function valueRemarks({
  secrets,
  query = {},
  headers = {},
}: Extract<Step, { action: 'register' }>) {
  const plain = [
    ...Object.entries(query).map(([name, value]) => `?${name}=${value}`),
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
  ];
  return [
    ...(secrets.length > 0
      ? [`Secret, and stored encrypted: ${secrets.map(placeWords).join(', ')}.`]
      : []),
    ...(plain.length > 0 ? [`Plain, and in the log for good: ${plain.join('; ')}`] : []),
  ];
}

/** What the person should know about a step that is not skipped. */
export function remarksOn(step: Exclude<Step, { action: 'skip' }>) {
  if (step.action === 'register')
    return [...(step.twin ? [twinWarning(step.twin)] : []), ...valueRemarks(step), ...step.notes];
  return step.credentialsLeftOut
    ? [
        'The key in the file is not taken: the server keeps its own. To replace that, edit the server.',
      ]
    : [];
}
