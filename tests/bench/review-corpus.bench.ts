// How much reviewing real releases takes, and how often real definitions have a finding.
// CORPUS names a folder of SERVER/NN-VERSION.json files, each with the lists of one reading.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilityKey } from '../../domain/capability/capability.js';
import { readEntry, textOf } from '../../domain/capability/definition.js';
import { isContainer, keysOf } from '../../domain/json/parsed-json.js';
import { analyse } from '../../domain/review/comparison.js';
import { findingsOf } from '../../domain/review/findings.js';
import { createGrouping, inReviewOrder } from '../../domain/review/groups.js';
import { sentencesIn } from '../../domain/review/sentences.js';
import { render } from '../../interfaces/cli/output/text.js';
import { reviewLines } from '../../interfaces/cli/review/review-lines.js';
import { atMost } from './report.js';

const LISTS = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  resource_template: 'resourceTemplates',
};

const folder = process.env.CORPUS;
if (!folder) {
  console.log('Skipped: set CORPUS to a folder of releases.');
  process.exit(0);
}

function readRelease(file) {
  const reading = JSON.parse(readFileSync(file, 'utf8'));
  const definitions = Object.entries(LISTS).flatMap(([kind, list]) =>
    (reading[list] ?? []).flatMap(
      (entry) => readEntry(kind, JSON.stringify(entry)).definition ?? [],
    ),
  );
  return new Map(definitions.map((each) => [capabilityKey(each), { ...each, text: textOf(each) }]));
}

const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

/** Adds the keys and sentences of `value` to `found`. A number or a flag counts with its key. */
function collect(value, key, found) {
  if (isContainer(value)) {
    found.add(key);
    for (const name of keysOf(value)) collect(value[name], Array.isArray(value) ? '' : name, found);
  } else if (typeof value === 'string') {
    found.add(key);
    for (const { start, end } of sentencesIn(value)) found.add(squeezed(value.slice(start, end)));
  } else found.add(`${key} ${value}`);
  return found;
}

/** The length of the distinct text that the changes add, and of that which they remove. */
function leastOf(changes) {
  const [added, removed] = [new Set(), new Set()];
  for (const { earlier, later } of changes) {
    const was = earlier ? collect(JSON.parse(earlier), '', new Set()) : new Set();
    const now = collect(JSON.parse(later), '', new Set());
    for (const piece of now) if (!was.has(piece)) added.add(piece);
    for (const piece of was) if (!now.has(piece)) removed.add(piece);
  }
  return [...added, ...removed].join(' ').length;
}

function review(earlier, later) {
  const changes = [...later]
    .map(([key, { kind, name, text }]) => ({
      kind,
      name,
      earlier: earlier.get(key)?.text,
      later: text,
    }))
    .filter((each) => each.earlier !== each.later)
    .map((each) => ({ ...each, ...analyse(each) }));
  const grouping = createGrouping();
  for (const change of changes) grouping.add(change);
  const groups = [...grouping.groups()].sort(inReviewOrder).map((group) => {
    const [first] = group.changes;
    const edits = first.edits.filter(({ id }) => group.edits.some((edit) => edit.id === id));
    return { ...group, edits, findings: first.findings, capabilities: group.changes };
  });
  const lines = reviewLines(groups, { width: 100, colour: false });
  return {
    changes: changes.length,
    groups: groups.length,
    least: leastOf(changes),
    shown: squeezed(lines.map((line) => render(line)).join('\n')).length,
  };
}

const table = {};
const latest = [];
for (const entry of readdirSync(folder, { withFileTypes: true })) {
  if (!entry.isDirectory()) continue;
  const files = readdirSync(join(folder, entry.name)).filter((name) => /^\d.*\.json$/.test(name));
  let earlier;
  for (const file of files.sort()) {
    const later = readRelease(join(folder, entry.name, file));
    if (earlier)
      table[`${entry.name} ${file.replace(/^\d+-|\.json$/g, '')}`] = review(earlier, later);
    earlier = later;
  }
  latest.push(...(earlier?.values() ?? []));
}
const all = {};
for (const [column, count] of Object.values(table).flatMap(Object.entries)) {
  all[column] = (all[column] ?? 0) + count;
}
console.table({ ...table, all });
atMost('text shown, against the distinct text that differs', all.shown / all.least, 2, 'x');

const flagged = latest.filter(({ name, text }) => {
  const { findings } = findingsOf(JSON.parse(text));
  for (const { rule, path } of findings) console.log(`finding: ${name} ${path} ${rule}`);
  return findings.length > 0;
});
const share = (100 * flagged.length) / latest.length;
atMost(`latest definitions with a finding (${flagged.length} of ${latest.length})`, share, 3, '%');
