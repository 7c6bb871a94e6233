import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DIST = join(import.meta.dirname, '../..');

const IGNORES_STALENESS = {
  file: 'application/gateway/admission.js',
  from: '!live.isFresh()',
  to: 'false',
};

/**
 * The product with one safeguard removed: in the compiled `file`, `from` becomes `to`. Under faults
 * of that `kind`, the checker must report the `rule`.
 */
export const MUTANTS = {
  'serves-changes': {
    file: 'domain/server/serving.js',
    from: 'approved === capability.fingerprint',
    to: 'approved !== void 0',
    kind: 'lose-reply',
    rule: 'unapproved',
  },
  'serves-blocked': {
    file: 'domain/server/blocks.js',
    from: 'blocks?.find(',
    to: '[].find(',
    kind: 'halt-history',
    rule: 'withdrawn-own',
  },
  'answers-early': {
    file: 'projections/runner/read-models.js',
    from: 'async function catchUp(position, projections) {',
    to: '$& await runner.reach(position, 1e4); return true;',
    kind: 'lose-reply',
    rule: 'withdrawn-own',
  },
  'polls-slowly': {
    file: 'projections/snapshot/live-snapshot.js',
    from: '}, pollMs);',
    to: '}, 1000);',
    kind: 'lose-reply',
    rule: 'withdrawn-prompt',
  },
  'serves-stale': {
    ...IGNORES_STALENESS,
    kind: 'cut-database',
    rule: 'withdrawn-stale',
  },
  'serves-halted-catalog': {
    ...IGNORES_STALENESS,
    kind: 'halt-approved-catalog',
    rule: 'withdrawn-own',
  },
  'serves-halted-access': { ...IGNORES_STALENESS, kind: 'halt-access', rule: 'unauthorised-key' },
  'trusts-snapshot': {
    file: 'application/access/authority.js',
    from: 'known.position < head',
    to: 'false',
    kind: 'halt-access',
    rule: 'unauthorised',
  },
  'needs-projections': {
    file: 'application/command.js',
    from: '(position)) command.lagging = true',
    to: '(position)) throw new Refusal("unavailable", "unavailable", "A projection lags.")',
    kind: 'halt-history',
    rule: 'refused',
  },
  'assumes-written': {
    file: 'application/command.js',
    from: 'store.append(stream, loaded.revision, run)',
    to: '$&.catch((error) => { if (error instanceof RevisionConflict) throw error; return loaded; })',
    kind: 'cut-store',
    // Few cuts outlast an append's retries, so this mutant needs more of them.
    faults: 9,
    rule: 'lost',
  },
  'retries-as-new': {
    file: 'infrastructure/event-store/postgres-event-store.js',
    from: '${ids}::uuid[]',
    to: '${(ids.tries = (ids.tries ?? 0) + 1) > 1 ? ids.map(() => crypto.randomUUID()) : ids}::uuid[]',
    kind: 'lose-reply',
    rule: 'twice',
  },
  'commits-checkpoint-first': {
    file: 'projections/runner/runner.js',
    from: 'await applyBatch(tx, projection, batch);',
    to: `{
      if (projection.name === 'audit-log') {
        await tx\`update projection_checkpoints set position = \${to} where name = 'audit-log'\`;
        await tx\`commit and chain\`;
        await tx\`select from projection_checkpoints order by name for update\`;
      }
      $&
    }`,
    kind: 'kill-projection',
    rule: 'projection',
  },
  'dates-leaves-anew': {
    file: 'projections/audit-log/projection.js',
    from: 'leafOf(entry)',
    to: 'leafOf({ ...entry, at: new Date().toISOString() })',
    kind: 'lose-reply',
    rule: 'audit',
  },
  'stops-projecting': {
    file: 'projections/runner/runner.js',
    from: '"The projections cannot reach the log or the database");',
    to: '$& return;',
    kind: 'cut-database',
    rule: 'recovery',
  },
};

/** Throws unless the mutant's text is in the compiled code exactly once. */
export function mutatedSource({ file, from, to }) {
  const source = readFileSync(join(DIST, file), 'utf8');
  if (source.split(from).length !== 2) throw new Error(`${file} must hold this once: ${from}`);
  return source.replace(from, to);
}

/** Copies the compiled product into `folder`, patches the copy, and gives its entry point. */
export function buildMutant(mutant, folder) {
  const copy = join(folder, 'dist');
  cpSync(DIST, copy, { recursive: true, filter: (path) => path !== join(DIST, 'tests') });
  cpSync(join(DIST, '../package.json'), join(folder, 'package.json'));
  symlinkSync(join(DIST, '../node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(copy, mutant.file), mutatedSource(mutant));
  return join(copy, 'interfaces/cli/main.js');
}
