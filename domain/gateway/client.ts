import { APPS_EXTENSION } from '../capability/apps.js';
import { members, type RawJson } from '../json/raw-json.js';

/** What a client has declared that it can do: answer in a form, open a link, and show pages. */
export interface Abilities {
  readonly form: boolean;
  readonly url: boolean;
  readonly apps: boolean;
}

export const NO_ABILITIES: Abilities = { form: false, url: false, apps: false };

/** Elicitation that names no mode stands for forms. */
export function abilitiesIn(capabilities: RawJson | undefined): Abilities {
  const declared = capabilities === '{}' ? undefined : members(capabilities);
  if (declared === undefined) return NO_ABILITIES;
  const modes = members(declared.get('elicitation'));
  const url = modes?.has('url') ?? false;
  const apps = members(declared.get('extensions'))?.has(APPS_EXTENSION) ?? false;
  return { form: modes !== undefined && (modes.has('form') || !url), url, apps };
}

/** A session's id ends with its client's abilities, so that no replica has to keep them. */
export const sessionIdWith = (random: string, { form, url, apps }: Abilities) =>
  [random, form && 'form', url && 'url', apps && 'apps'].filter(Boolean).join('.');

export function abilitiesOfSession(id: string | undefined): Abilities {
  if (!id?.includes('.')) return NO_ABILITIES;
  return { form: id.includes('.form'), url: id.includes('.url'), apps: id.includes('.apps') };
}
