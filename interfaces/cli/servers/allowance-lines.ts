import { allowancesInWords } from '../../../domain/server/allowance-words.js';
import { reviewedAllowances } from '../../../domain/server/allowances.js';
import type { Server, Suggestion } from '../../client/types.js';
import { indent, paint, type Line } from '../output/text.js';
import { flagOf } from './allowance-options.js';

/** The allowances that an approval of the server covers, each with what it lets through. */
export function reviewedLines(server: Server): Line[] {
  const lines = allowancesInWords(reviewedAllowances(server)).flatMap(
    ({ label, about, values }) => [
      ...values.map((value) => `${label}: ${value}`),
      ...indent([paint('dim', about)]),
    ],
  );
  const title = paint('bold', 'What it is allowed, which an approval covers');
  return lines.length > 0 ? [title, ...indent(lines)] : [];
}

function optionFor({ setting, value }: Suggestion) {
  const flag = setting === 'sendIdentityToken' ? 'identity-token' : flagOf(setting);
  return typeof value === 'boolean' ? `--${value ? '' : 'no-'}${flag}` : `--${flag} ${value}`;
}

export function suggestionLines(slug: string, suggestions: readonly Suggestion[] = []): Line[] {
  const lines = suggestions.flatMap((suggestion) => [
    suggestion.message,
    ...indent([paint('cyan', `mcp-ledger servers edit ${slug} ${optionFor(suggestion)}`)]),
  ]);
  return lines.length > 0 ? ['', 'Settings that it may need:', ...indent(lines)] : [];
}
