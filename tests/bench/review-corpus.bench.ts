// How much reviewing real releases takes, and how often real definitions have a finding.
// CORPUS names a folder of SERVER/NN-VERSION.json files, each with the lists of one reading.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilityKey } from '../../domain/capability/capability.js';
import { readEntry, textOf } from '../../domain/capability/definition.js';
import { editsBetween } from '../../domain/review/edits.js';
import { findingsOf } from '../../domain/review/findings.js';
import { createGrouping } from '../../domain/review/groups.js';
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

function review(earlier, later) {
  const changes = [...later]
    .filter(([key]) => earlier.has(key) && earlier.get(key).text !== later.get(key).text)
    .map(([key, { kind, text }]) => ({
      edits: editsBetween(kind, JSON.parse(earlier.get(key).text), JSON.parse(text)),
    }));
  const grouping = createGrouping();
  for (const change of changes) grouping.add(change);
  const groups = [...grouping.groups()];
  return {
    new: [...later.keys()].filter((key) => !earlier.has(key)).length,
    changed: changes.length,
    decisions: groups.length,
    edits: changes.flatMap(({ edits }) => edits).length,
    distinct: groups.flatMap(({ edits }) => edits).length,
    high: groups.filter(({ risk }) => risk === 'high').length,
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
console.log('`decisions` is for the changed definitions. Each new one is a decision either way.');

const flagged = latest.filter(({ name, text }) => {
  const { findings } = findingsOf(JSON.parse(text));
  for (const { rule, path } of findings) console.log(`finding: ${name} ${path} ${rule}`);
  return findings.length > 0;
});
const share = (100 * flagged.length) / latest.length;
atMost(`latest definitions with a finding (${flagged.length} of ${latest.length})`, share, 3, '%');
