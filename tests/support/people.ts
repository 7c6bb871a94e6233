import { randomUUID } from 'node:crypto';
import { apiClient, TEAM } from './ledger.js';

/**
 * Adds a person and enrols them. Gives their API client, with `id`, `name` and `email`. `role` is
 * theirs in `team`; without it they belong to none. `ledger` is a platform admin's client.
 */
export async function addPerson(ledger, options: Record<string, string> = {}) {
  const { role, team = TEAM, platformRole, name = role ?? platformRole ?? 'outsider' } = options;
  const { email = `${randomUUID()}@example.com` } = options;
  const { id } = await ledger.api('POST', '/people', { name, email });
  if (role) await ledger.api('PUT', `/teams/${team}/members/${id}`, { role });
  if (platformRole) await ledger.api('PUT', `/people/${id}/platform-role`, { role: platformRole });
  const { code } = await ledger.api('POST', `/people/${id}/enrolment-code`);
  const { token } = await apiClient(ledger.url, undefined).api('POST', '/enrol', { code });
  return { ...apiClient(ledger.url, token), id, name, email };
}

/** An answer as `"204"` or `"409 last_owner"`, for comparing in one step. */
export async function outcome(client, method, path, body?) {
  const answer = await client.request(method, path, body);
  return answer.status < 400 ? String(answer.status) : `${answer.status} ${answer.body.code}`;
}
