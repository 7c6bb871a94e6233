import { IMPORT_LIMITS } from '../../../../domain/import/entry.js';
import { badFile, tooLarge } from '../../../../domain/import/file-problems.js';
import { planImport, type Plan } from '../../../../domain/import/plan.js';
import { Refusal } from '../../../../domain/refusal.js';

export async function textOf(file: File) {
  if (file.size > IMPORT_LIMITS.bytes) throw tooLarge();
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw badFile('The file is not UTF-8 text. Save it as UTF-8.');
  }
}

/** Notes each name that is looked up, which is how the page learns what to ask for. */
class Variables extends Map<string, string> {
  readonly asked = new Set<string>();

  override get(name: string) {
    this.asked.add(name);
    return super.get(name);
  }
}

interface Planned {
  readonly plan?: Plan;
  readonly problem?: string;
  /** The variables that the file uses. */
  readonly asked: readonly string[];
}

export function planOf(
  text: string | undefined,
  given: ReadonlyMap<string, string>,
  slugPrefix: string,
): Planned {
  if (text === undefined) return { asked: [] };
  const variables = new Variables(given);
  try {
    const plan = planImport(text, { env: variables, inputs: variables, slugPrefix });
    return { plan, asked: [...variables.asked] };
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message, asked: [] };
    throw error;
  }
}
