import { stalledMs } from './history.js';

/** How soon a withdrawal reaches the other replica while nothing is faulty. */
export const PROMPT_MS = 250;
/** A stretch of PROMPT_MS in which the machine withheld more than this proves nothing. */
const TOLERATED_STALL_MS = 50;

const BOUNDS = {
  own: 'after this replica had acknowledged its withdrawal',
  prompt: `over ${PROMPT_MS} ms after its withdrawal, with no fault or stall`,
  stale: 'over MAX_STALENESS after its withdrawal',
};

/**
 * Gives, for a time, the index up to which `commands` had vouched for the log before it. Whatever
 * an answer vouches for includes all earlier events, so unacknowledged withdrawals are bound too.
 */
function vouchedBy(commands) {
  const answers = commands.toSorted((a, b) => a.answered - b.answered);
  return (time) => {
    let through = -1;
    for (const answer of answers) {
      if (answer.answered >= time) break;
      through = Math.max(through, answer.through);
    }
    return through;
  };
}

/** Reports each list or call that gave out what it should not have, and counts what was judged. */
export function checkServing(history, { spans }, { sources, acknowledged }, report) {
  const { observations, faults, stalls, maxStalenessMs } = history;
  const anywhere = vouchedBy(acknowledged);
  const projected = vouchedBy(acknowledged.filter(({ lagging }) => !lagging));
  const on = new Map(
    Array.from(new Set(observations.map(({ replica }) => replica)), (name) => [
      name,
      vouchedBy(acknowledged.filter(({ replica }) => replica === name)),
    ]),
  );
  const spansOf = new Map(spans.map(({ name }) => [name, []]));
  for (const span of spans) spansOf.get(span.name).push(span);
  const counts = { faultless: 0, heldToPrompt: 0 };

  for (const { replica, called, sent, answered, reachedServer, status, served } of observations) {
    const from = sent - PROMPT_MS;
    const isFaultless = !faults.some(
      ({ began, recovered = Infinity }) => began < sent && recovered > from,
    );
    const isCalm = isFaultless && stalledMs(stalls, from, sent) <= TOLERATED_STALL_MS;
    if (status === 200 && isFaultless) counts.faultless++;
    if (status === 200 && isCalm) counts.heldToPrompt++;
    const due = {
      own: on.get(replica)(sent),
      stale: anywhere(sent - maxStalenessMs),
      prompt: isCalm ? projected(from) : -1,
    };
    for (const { name, description } of served) {
      const what = `${replica} ${called ? 'called' : 'listed'} ${description ?? name} at ${Math.round(sent)} ms`;
      const approval = spansOf
        .get(name)
        ?.findLast(
          (span) =>
            (called || span.description === description) &&
            sources.get(span.from.requestId)?.sent < (reachedServer ?? answered),
        );
      const broken = Object.keys(due).find((bound) => approval?.until?.index <= due[bound]);
      if (!approval) report('unapproved', `${what}, which nobody had approved.`);
      else if (broken) report(`withdrawn-${broken}`, `${what}, ${BOUNDS[broken]}.`);
    }
  }
  return counts;
}
