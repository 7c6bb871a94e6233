import fc from 'fast-check';

/** The rules of publishing, restated as plainly as can be, for property tests to compare with. */
export function createModel() {
  let status = 'private';
  let enabled = true;
  let listed = {};
  const approved = {};
  const unapproved = () => Object.keys(listed).filter((name) => approved[name] !== listed[name]);
  const steps = {
    refresh({ versions }) {
      if (!enabled) return false;
      listed = versions;
      for (const name in approved) if (!(name in listed)) delete approved[name];
      return true;
    },
    publish() {
      if (status === 'published') return true;
      if (enabled) status = 'pending';
      return enabled;
    },
    approve() {
      if (status === 'published') return unapproved().length === 0;
      if (status !== 'pending' || !enabled) return false;
      status = 'published';
      Object.assign(approved, listed);
      return true;
    },
    approveChange({ name, version }) {
      if (status !== 'published' || listed[name] !== version) return false;
      approved[name] = version;
      return true;
    },
    reject() {
      if (status === 'private') return false;
      status = 'rejected';
      return true;
    },
    withdraw() {
      status = 'private';
      return true;
    },
    enable({ to }) {
      enabled = to;
      return true;
    },
  };
  return {
    /** Takes the step if the rules allow it, and says whether they did. */
    take: (step) => steps[step.type](step),
    /** Versions by name. */
    catalog: () =>
      Object.fromEntries(
        Object.entries(listed).filter(
          ([name, version]) => status === 'published' && enabled && approved[name] === version,
        ),
      ),
    pendingChanges: () => (status === 'published' ? unapproved().length : 0),
    status: () => status,
  };
}

const name = fc.constantFrom('a', 'b', 'c');
const version = fc.constantFrom('1', '2');
const step = (weight, type, fields = {}) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});

export const histories = (length) =>
  fc.array(
    fc.oneof(
      step(6, 'refresh', { versions: fc.dictionary(name, version, { noNullPrototype: true }) }),
      step(3, 'publish'),
      step(4, 'approve'),
      step(5, 'approveChange', { name, version }),
      step(1, 'reject'),
      step(1, 'withdraw'),
      step(1, 'enable', { to: fc.constantFrom(true, true, false) }),
    ),
    { minLength: length, maxLength: length },
  );
