import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Log } from '../../application/ports/log.js';
import { isOutage } from '../../infrastructure/database/driver.js';
import { explainUpgrade } from '../../infrastructure/storage.js';
import { PROJECTIONS } from '../../projections/index.js';
import { startRunner } from '../../projections/runner/runner.js';
import { stageOf } from '../../projections/runner/tables.js';
import { prepareProjections } from '../../projections/upgrade/stage.js';
import { VERSION } from '../version.js';

export const RELEASE = { version: VERSION, projections: PROJECTIONS };

/** Where this release's read models are while an upgrade lasts. */
export const stages = (home: string) => PROJECTIONS.map((each) => stageOf(each, home));

export const prepareReadModels = (sql: Sql, isAlone: boolean) =>
  explainUpgrade(prepareProjections(sql, RELEASE, isAlone));

export const runProjections = (sql: Sql, store: EventStore, confirmEveryMs: number, log: Log) =>
  startRunner({ sql, store, projections: PROJECTIONS, confirmEveryMs, isOutage, log });
