import { json } from 'node:stream/consumers';
import type { EventStore } from '../../../application/ports/event-store.js';
import type { Database } from '../../../infrastructure/database/database.js';
import { readSettings, type Env, type Settings } from '../../../infrastructure/settings.js';
import { databaseOrAnswer, silent, withResources } from '../maintenance.js';
import { openStore, requireInstallation } from '../storage.js';
import { checkAuditTree } from './audit-check.js';
import { checkDatabase } from './database-check.js';
import { outcomesOf, type Finding } from './finding.js';
import { checkKeys } from './keys-check.js';
import { checkProjections } from './projections-check.js';
import { checkSettings } from './settings-check.js';

/** A check that throws has failed. The errors of start-up say what to do themselves. */
async function attempt(check: string, run: () => Promise<Finding[]>) {
  try {
    return await run();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    return message.split('\n').map((line) => outcomesOf(check).failed(line));
  }
}

const anyFailed = (findings: Finding[]) => findings.some(({ status }) => status === 'failed');

async function checkLog({ sql }: Database, store: EventStore) {
  await requireInstallation(sql, store);
  const place = store.kind === 'postgres' ? 'The table of events' : 'EventStoreDB';
  return [outcomesOf('log').ok(`${place} has the log that this database was built from.`)];
}

/** Stops where nothing more can be checked. */
async function examineStorage(
  settings: Settings,
  database: Database,
  connect: () => Promise<EventStore>,
  maxLagMs: number,
) {
  const { sql } = database;
  const findings = await attempt('database', () => checkDatabase(settings, database));
  if (anyFailed(findings)) return findings;
  const ofLog = await attempt('log', async () => {
    const store = await connect();
    return [
      ...(await checkLog(database, store)),
      ...(await attempt('keys', () => checkKeys(settings, sql))),
      ...(await attempt('projections', () => checkProjections(sql, maxLagMs))),
      ...(await attempt('audit', () => checkAuditTree(sql, store))),
    ];
  });
  return [...findings, ...ofLog];
}

/** For the process that holds an embedded database, with the settings that it really has. */
export const examineRunning = async (settings: Settings, database: Database, store: EventStore) => [
  ...checkSettings(settings),
  ...(await examineStorage(settings, database, async () => store, settings.MAX_STALENESS)),
];

/** It only reads: nothing is created, migrated or mended. */
export const examine = (env: Env): Promise<Finding[]> =>
  withResources((onClose) =>
    attempt('settings', async () => {
      const settings = readSettings(env);
      const ofStorage = await attempt('database', async () => {
        const reached = await databaseOrAnswer(settings, 'doctor', onClose);
        if ('answer' in reached) return (await json(reached.answer)) as Finding[];
        const { database } = reached;
        const connect = () => openStore(settings, database, silent, onClose);
        const maxLagMs = database.embedded ? Infinity : settings.MAX_STALENESS;
        return examineStorage(settings, database, connect, maxLagMs);
      });
      const hasOwnSettings = ofStorage.some(({ check }) => check === 'settings');
      return hasOwnSettings ? ofStorage : [...checkSettings(settings), ...ofStorage];
    }),
  );
