import { isAcknowledged } from './history.js';

/**
 * Judges what people did after losing a right. Every replica must refuse their commands once the
 * loss is acknowledged. Their reads and calls rest on a snapshot: the replica that acknowledged the
 * loss must refuse those at once, and the other after MAX_STALENESS.
 */
export function checkAuthority({ losses, attempts, observations, log, maxStalenessMs }, report) {
  const counts = { rightsLost: 0, triedWithoutRight: 0 };
  for (const [loser, { what, person, revoked }] of losses.entries()) {
    if (revoked === undefined) continue;
    const who = `The ${what} of ${Math.round(revoked.sent)} ms`;
    if (!isAcknowledged(revoked)) {
      report('refused', `${who} kept the right: the answer was ${revoked.status}.`);
      continue;
    }
    const index = log.findIndex(({ metadata }) => metadata.requestId === revoked.requestId);
    if (index < 0) {
      report('lost', `${who} was acknowledged, and is not in the log.`);
      continue;
    }
    counts.rightsLost++;

    // An answer can be lost or be a refusal although the command was carried out.
    for (const { type, stream, metadata } of log.slice(index + 1)) {
      if (person && metadata.actor === person) {
        report('unauthorised', `${who} wrote ${type} to ${stream}.`);
      }
    }
    const afterwards = (each) => each.loser === loser && each.sent > revoked.answered;
    const [asked, used] = [attempts.filter(afterwards), observations.filter(afterwards)];
    const isDue = ({ replica, sent }) =>
      replica === revoked.replica || sent > revoked.answered + maxStalenessMs;
    const where = ({ replica, sent }) => `on ${replica} at ${Math.round(sent)} ms`;
    for (const each of asked.filter(isAcknowledged)) {
      if (each.request.startsWith('GET ') && !isDue(each)) continue;
      report('unauthorised', `${who} was allowed ${each.request} ${where(each)}.`);
    }
    for (const each of used.filter(isDue)) {
      if (each.served.length > 0) report('unauthorised-key', `${who} was served ${where(each)}.`);
    }
    const tried = [...asked, ...used].filter(({ status }) => status !== undefined);
    counts.triedWithoutRight += tried.length;
    if (new Set(tried.map(({ replica }) => replica)).size < 2) {
      report('vacuous', `${who} was not tried on both replicas.`);
    }
  }
  return counts;
}
