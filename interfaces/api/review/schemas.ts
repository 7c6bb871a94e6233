import { z } from 'zod';
import { FINDING_RULES } from '../../../domain/review/finding-rules.js';
import { RISKS } from '../../../domain/review/risk.js';
import { TIMELINE_CHANGES } from '../../../domain/review/timeline.js';
import { WORD_CHANGES } from '../../../domain/review/words.js';
import { CAPABILITY_STATUSES } from '../../../domain/server/capability-state.js';
import { SERVER_STATUSES } from '../../../domain/server/server.js';
import { callerType, capabilityKind, component, definition, time } from '../fields.js';
import { pageOf } from '../paging.js';
import { serverSchema } from '../servers/schemas.js';

const list = <Item extends z.ZodType>(item: Item) => z.array(item).readonly();

const risk = z.enum(RISKS);
const ref = z.object({ kind: capabilityKind, name: z.string() });

export const editSchema = component('Edit', {
  id: z.string().describe('The same for the same edit in any definition.'),
  path: z.string().describe('A JSON Pointer. Empty for the definition as a whole.'),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
  summary: z.string(),
  risk,
  reasons: list(z.string()).describe('Why the risk is high.'),
  words: list(z.object({ change: z.enum(WORD_CHANGES), text: z.string() }))
    .optional()
    .describe('How one text became the other.'),
});

export const findingSchema = component('Finding', {
  rule: z.enum(FINDING_RULES),
  path: z.string(),
  message: z.string(),
  in: z.enum(['value', 'key']).describe('The string at `path`, or the last key of `path`.'),
  start: z.number().describe('In UTF-16 code units.'),
  end: z.number(),
  introduced: z.boolean().describe('False if the earlier definition had it too.'),
});

const analysis = {
  risk,
  edits: list(editSchema),
  findings: list(findingSchema),
  findingCount: z.number().describe('More than `findings` holds, if there are very many.'),
};

const pendingState = {
  status: z.enum(['changed', 'new']),
  fingerprint: z.string(),
  approvedFingerprint: z.string().optional(),
  unstable: z.boolean().describe('It keeps changing.'),
  timesChanged: z.number().describe('Since it was last approved or first listed.'),
  rejectionNote: z.string().optional().describe('Present if this very change was rejected.'),
  invalid: z.string().optional().describe('Why it is never served.'),
};

export const pendingSchema = ref.extend(pendingState);

export const changeSchema = pendingSchema
  .extend({ ...analysis, definition })
  .meta({ id: 'Change' });

export const groupSchema = component('EditGroup', {
  id: z.string(),
  risk,
  edits: list(editSchema).describe('As they are in the first of the capabilities.'),
  findings: list(findingSchema).describe('Those within the edits.'),
  capabilities: list(pendingSchema),
});

/** What every page of a review says of the moment that it shows. */
const reviewFields = {
  revision: z.number(),
  digest: z.string().describe('At that revision.'),
  latestRevision: z.number(),
  status: z.enum(SERVER_STATUSES),
  earlierRejection: serverSchema.shape.earlierRejection,
  total: z.number().describe('Over all pages.'),
  risks: z.record(risk, z.number()).describe('How many of the total have each risk.'),
  settings: list(editSchema).describe('How they differ from when the server was last approved.'),
};

export const stateSchema = serverSchema
  .pick({ revision: true, name: true, description: true, url: true, enabled: true, status: true })
  .extend({ authMode: z.enum(['none', 'header', 'oauth']) })
  .meta({ id: 'ServerState' });

export const differenceSchema = ref
  .extend({
    change: z.enum(['added', 'changed', 'gone']),
    fromFingerprint: z.string().optional(),
    toFingerprint: z.string().optional(),
    ...analysis,
    definition: definition.optional(),
  })
  .meta({ id: 'Difference' });

const happened = {
  type: z.string(),
  revision: z.number(),
  at: time,
  actor: z.string().describe("A person's id, or `system`."),
  actorName: z.string().optional(),
  requestId: z.string(),
  summary: z.string(),
  why: z.string().optional(),
};

export const timelineEntrySchema = component('TimelineEntry', {
  ...happened,
  firstRevision: z.number().describe('A diff from the revision before shows what it did.'),
  firstAt: time,
  times: z.number().describe('How many refreshes are folded into it.'),
  counts: z.partialRecord(z.enum(TIMELINE_CHANGES), z.number()),
  capabilities: list(ref.extend({ change: z.enum(TIMELINE_CHANGES) })).describe(
    'The first of those counted.',
  ),
});

export const capabilityStepSchema = component('CapabilityStep', {
  ...happened,
  status: z.enum(CAPABILITY_STATUSES),
  fingerprint: z.string(),
  risk: risk.optional(),
  edits: list(editSchema).optional().describe('From the version before, if it changed.'),
});

export const impactSchema = component('Impact', {
  revision: z.number(),
  changes: z.number().describe('How many pending changes this covers.'),
  gateways: list(
    z.object({
      slug: z.string(),
      name: z.string(),
      team: z.string().optional(),
      effect: z.enum(['withheld', 'served']).describe('What it does until they are approved.'),
      capabilities: z.number().describe('How many of the changes it selects.'),
    }),
  ).describe('Those that the caller may read.'),
  since: time,
  calls: z.number().optional(),
  callers: list(
    z.object({
      type: callerType,
      id: z.string(),
      name: z.string().nullable(),
      calls: z.number(),
    }),
  )
    .optional()
    .describe('The busiest. Absent if the caller may read no call records.'),
});

export const groupsPageSchema = pageOf(groupSchema).extend(reviewFields);
export const changesPageSchema = pageOf(changeSchema).extend(reviewFields);

export const diffPageSchema = pageOf(differenceSchema).extend({
  from: z.number().describe('A revision; -1 is before the registration.'),
  to: z.number(),
  total: z.number(),
  settings: list(editSchema),
});

export const acceptedSchema = z.object({
  server: serverSchema,
  approved: list(ref.extend({ fingerprint: z.string() })),
  waiting: list(ref.extend({ reason: z.enum(['other_edits', 'rejected']) })).describe(
    'Touched by those groups, and not approved.',
  ),
});
