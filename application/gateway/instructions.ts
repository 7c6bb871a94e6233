import { INSTRUCTIONS } from '../../domain/capability/capability.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { qualifiedName } from '../../domain/gateway/names.js';
import type { HeldText, Snapshot } from '../ports/snapshot.js';
import type { Admitted } from './admission.js';
import { memoized } from './memo.js';
import { offeringOf, servedAs, serversOf } from './offers.js';

/** Instructions past this length are left out, each server's whole. */
const MAX_CHARACTERS = 256 * 1024;

const wordsOf = memoized(
  ({ bytes }: HeldText) => (JSON.parse(bytes.toString()) as { description: string }).description,
);

const sectionsOf = memoized((catalog: Snapshot['catalog']) =>
  memoized((gateway: Gateway) => {
    let characters = 0;
    return [...serversOf(gateway, catalog)].flatMap(({ selection, served }) => {
      const { slug, instructions: isAllowed } = served.server;
      const found =
        isAllowed &&
        servedAs(offeringOf(gateway, selection, served, INSTRUCTIONS.kind), INSTRUCTIONS.name);
      return found && (characters += found.text.characters) <= MAX_CHARACTERS
        ? { slug, text: found.text }
        : [];
    });
  }),
);

/** The instructions that a caller's gateway serves, each under its server's slug, if it serves any. */
export function instructionsFor({ snapshot, gateway }: Admitted): string | undefined {
  const sections = sectionsOf(snapshot.catalog)(gateway).map(
    ({ slug, text }) =>
      `# The server "${slug}"\n\nHere its tools and prompts are named ${qualifiedName(slug, 'NAME')}.\n\n${wordsOf(text)}`,
  );
  return sections.join('\n\n') || undefined;
}
