// The rules of approval, stated again from the events' data. It shares no code with the product.

const UNREGISTERED = {
  status: 'private',
  enabled: true,
  listed: {},
  approved: {},
  releases: {},
  blocks: {},
};

const without = (record, name) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => key !== name));

const fingerprintsOf = (marks) => marks.map(({ fingerprint }) => fingerprint);

/** Whether an approved release holds that text, or an open window lets it come back. */
export const isApprovedAhead = ({ releases }, fingerprint) =>
  Object.values(releases).some(
    ({ texts, isApproved, earlier }) =>
      (isApproved && texts.includes(fingerprint)) || earlier.includes(fingerprint),
  );

function after(state, { type, data }) {
  const { listed, approved, releases, blocks } = state;
  const withRelease = (changes) => ({
    ...state,
    releases: { ...releases, [data.id]: { ...releases[data.id], ...changes } },
  });
  switch (type) {
    case 'CapabilityAdded':
    case 'CapabilityChanged': {
      const found = { [data.name]: data.fingerprint };
      const ahead = isApprovedAhead(state, data.fingerprint) && found;
      return { ...state, listed: { ...listed, ...found }, approved: { ...approved, ...ahead } };
    }
    case 'ReleaseSubmitted':
      return withRelease({ texts: fingerprintsOf(data.definitions), earlier: [] });
    case 'ReleaseApproved': {
      const deployed = Object.entries(listed).filter(([, each]) =>
        releases[data.id].texts.includes(each),
      );
      return {
        ...withRelease({ isApproved: true, before: approved }),
        approved: { ...approved, ...Object.fromEntries(deployed) },
      };
    }
    case 'ReleaseSeen': {
      const everApproved = [approved, releases[data.id].before].flatMap(Object.values);
      return withRelease({
        earlier: fingerprintsOf(data.earlier).filter((each) => everApproved.includes(each)),
      });
    }
    case 'ReleaseEnded':
      return data.outcome === 'finished'
        ? { ...state, releases: without(releases, data.id) }
        : withRelease({ isApproved: false });
    case 'BlockSet':
      return { ...state, blocks: { ...blocks, [data.id]: data.capability?.name } };
    case 'BlockLifted':
      return { ...state, blocks: without(blocks, data.id) };
    case 'CapabilityGone':
      return {
        ...state,
        listed: without(listed, data.name),
        approved: without(approved, data.name),
      };
    case 'CapabilitiesApproved': {
      const named = data.capabilities.map(({ name, fingerprint }) => [name, fingerprint]);
      return { ...state, approved: { ...approved, ...Object.fromEntries(named) } };
    }
    case 'ServerApproved': {
      const named = Object.entries(listed).filter(([, each]) => data.fingerprints.includes(each));
      return { ...state, status: 'published', approved: Object.fromEntries(named) };
    }
    case 'PublicationRequested':
      return { ...state, status: 'pending' };
    case 'ServerWithdrawn':
      return { ...state, status: 'private' };
    case 'ServerRejected':
      return { ...state, status: 'rejected' };
    case 'SettingsChanged':
      return { ...state, enabled: data.enabled ?? state.enabled };
    case 'ServerDeleted':
      return UNREGISTERED;
    default:
      return state;
  }
}

/**
 * The events of servers as `steps`, each with its `index` in the log and the `state` after it, and
 * the `spans` of the log in which a definition could be served: `from` one step, `until` another.
 */
export function replay(log) {
  const descriptions = new Map();
  const states = new Map();
  const steps = [];
  const spans = [];
  let open = [];
  for (const [index, event] of log.entries()) {
    const [, category, id] = /^([^-]*)-?(.*)$/.exec(event.stream);
    if (category === 'definition') descriptions.set(id, JSON.parse(event.data.text).description);
    if (category !== 'server') continue;
    const before = states.get(id) ?? UNREGISTERED;
    const state = after(before, event);
    const step = {
      ...event,
      requestId: event.metadata.requestId,
      index,
      server: id,
      before,
      state,
    };
    states.set(id, state);
    steps.push(step);

    const isInService = state.status === 'published' && state.enabled;
    const servable = Object.entries(isInService ? state.listed : {})
      .filter(([name, fingerprint]) => state.approved[name] === fingerprint)
      .filter(([name]) => !Object.values(state.blocks).some((each) => (each ?? name) === name))
      .map(([name, fingerprint]) => ({
        name: `${id}__${name}`,
        description: descriptions.get(fingerprint),
      }));
    for (const span of open) {
      if (span.from.server === id && !servable.some((each) => same(each, span))) span.until = step;
    }
    const opened = servable
      .filter((each) => !open.some((span) => same(each, span)))
      .map((each) => ({ ...each, from: step }));
    spans.push(...opened);
    open = [...open.filter(({ until }) => !until), ...opened];
  }
  return { steps, spans, descriptions };
}

const same = (a, b) => a.name === b.name && a.description === b.description;
