import { isDeepStrictEqual } from 'node:util';
import { isAcknowledged } from './history.js';

const READING = [
  'CapabilityAdded',
  'CapabilityChanged',
  'CapabilityGone',
  'RefreshCompleted',
  'RefreshFailed',
  'ReleaseSeen',
];

const sameSet = (a, b) => isDeepStrictEqual([...a].sort(), [...b].sort());

/** A command on a release or a block writes only `types`, and the first must be in the log under its id. */
const recordedAs = (...types) => ({
  explains: ({ release }, { type, data }) =>
    types.includes(type) && (release ?? data.id) === data.id,
  holds: ({ id }, _, __, ___, steps) =>
    steps.some(({ type, data }) => type === types[0] && data.id === id),
});

/**
 * For each kind of command: whether it `explains` an event, and whether it `holds` at the step that
 * its answer stands for. One that finds its work done writes nothing, and must hold all the same.
 */
const KINDS = {
  register: {
    explains: (_, { type }) => type === 'ServerRegistered' || READING.includes(type),
    holds: (_, __, own) => own.some(({ type }) => type === 'ServerRegistered'),
  },
  refresh: {
    explains: (_, { type }) => READING.includes(type),
    holds: ({ recordedReading, offered }, step, _, descriptions) =>
      !recordedReading ||
      (step?.type === 'RefreshCompleted' &&
        sameSet(
          offered,
          Object.values(step.state.listed).map((each) => descriptions.get(each)),
        )),
  },
  edit: {
    explains: ({ body }, { type, data }) =>
      type === 'SettingsChanged' && data.description === body.description,
    holds: (_, __, own) => own.length > 0,
  },
  publish: {
    explains: (_, { type }) => type === 'PublicationRequested',
    holds: (_, step) => step && step.state.status !== 'private',
  },
  approve: {
    explains: ({ body }, { type, data }) =>
      type === 'ServerApproved' && data.digest === body.digest,
    holds: (_, step) => step?.state.status === 'published',
  },
  approvals: {
    explains: ({ body }, { type, data }) =>
      type === 'CapabilitiesApproved' &&
      data.capabilities.every((each) =>
        body.capabilities.some((named) => isDeepStrictEqual(named, each)),
      ),
    holds: ({ body }, step) =>
      body.capabilities.every(
        ({ name, fingerprint }) => step?.state.approved[name] === fingerprint,
      ),
  },
  releases: recordedAs('ReleaseSubmitted', 'ReleaseEnded', 'ReleaseApproved', 'ReleaseSeen'),
  'approve release': recordedAs('ReleaseApproved', 'ReleaseSeen'),
  'finish release': recordedAs('ReleaseEnded'),
  'withdraw release': recordedAs('ReleaseEnded'),
  blocks: recordedAs('BlockSet'),
  lift: {
    explains: (_, { type }) => type === 'BlockLifted',
    holds: (_, __, own) => own.length > 0,
  },
  withdraw: {
    explains: (_, { type }) => type === 'ServerWithdrawn',
    holds: (_, step) => step?.state.status === 'private',
  },
  reject: {
    explains: (_, { type }) => type === 'ServerRejected',
    holds: (_, step) => step?.state.status === 'rejected',
  },
  disable: {
    explains: (_, { type, data }) => type === 'SettingsChanged' && data.enabled === false,
    holds: (_, step) => step?.state.enabled === false,
  },
  delete: {
    explains: (_, { type }) => type === 'ServerDeleted',
    holds: (_, step) => step?.type === 'ServerDeleted',
  },
};

const explains = (command, steps) =>
  steps.every(
    (step) => step.server === command.server && KINDS[command.kind].explains(command, step),
  );

const describe = ({ kind, server, replica, sent, requestId = 'no answer' }) =>
  `${kind} of ${server} on ${replica} at ${Math.round(sent)} ms (${requestId})`;

/**
 * Pairs commands with their events: by request id or, where no answer gave one, with the earliest
 * unanswered command that explains them. Gives the command behind each request id as `sources`, and
 * as `acknowledged` those that were, each with the index of the log `through` which it vouches.
 */
export function checkCommands({ commands, log }, { steps, descriptions }, report) {
  const byRequest = new Map();
  for (const step of steps)
    byRequest.set(step.requestId, [...(byRequest.get(step.requestId) ?? []), step]);
  const sources = new Map(commands.map((command) => [command.requestId, command]));
  const unanswered = new Set(commands.filter(({ status }) => status === undefined));

  if (new Set(log.map(({ id }) => id)).size < log.length)
    report('twice', 'An event is stored twice.');
  for (const [requestId, own] of byRequest) {
    const source = sources.get(requestId) ?? [...unanswered].find((each) => explains(each, own));
    unanswered.delete(source);
    sources.set(requestId, source);
    const types = own.map(({ type }) => type).join(', ');
    if (!source || !explains(source, own) || (source.status >= 400 && source.status < 500)) {
      report('unasked', `No accepted command explains ${types} of request ${requestId}.`);
    } else if (
      new Set(own.map(({ type, data }) => `${type} ${data.name ?? data.id}`)).size < own.length
    ) {
      report('twice', `The ${describe(source)} wrote ${types}.`);
    }
  }

  for (const command of commands.filter((each) => each.mustBeAccepted && !isAcknowledged(each))) {
    report('refused', `The ${describe(command)} was answered ${command.status}.`);
  }

  const byRevision = new Map(steps.map((step) => [`${step.server} ${step.revision}`, step]));
  const acknowledged = commands.filter(isAcknowledged).map((command) => {
    const own = byRequest.get(command.requestId) ?? [];
    const step = own.at(-1) ?? byRevision.get(`${command.server} ${command.revision}`);
    if (!KINDS[command.kind].holds(command, step, own, descriptions, steps)) {
      report('lost', `The ${describe(command)} was acknowledged, and is not in the log.`);
    }
    return { ...command, through: step?.index ?? -1 };
  });
  return { sources, acknowledged };
}
