import { z } from 'zod';
import { TEAM_ROLES } from '../../domain/access/team.js';

/** The last `=` divides, and commas divide nothing: a group may be an LDAP name. */
const RULE = /^(?<group>.*\S)\s*=\s*(?<team>[a-z\d-]+)(?:\s*:\s*(?<role>\w+))?$/;

const rule = z.object({
  // A second rule after a comma would otherwise be read as part of a group's name.
  group: z.string().refine((group) => !group.includes('=') || /^(cn|ou|uid)=/i.test(group)),
  team: z.string(),
  role: z.enum(TEAM_ROLES).default('member'),
});

/** `group=team` or `group=team:role`, with semicolons or line breaks between. */
export const groupRules = z.string().transform((text, context) =>
  text
    .split(/[;\n]/)
    .map((each) => each.trim())
    .filter((each) => each !== '')
    .map((each, index) => {
      const { data } = rule.safeParse(RULE.exec(each)?.groups);
      if (data) return data;
      context.addIssue(
        `must be rules such as "sre=platform:editor" with semicolons between, and rule ` +
          `${index + 1} is not. The roles are ${TEAM_ROLES.join(', ')}`,
      );
      return z.NEVER;
    }),
);
