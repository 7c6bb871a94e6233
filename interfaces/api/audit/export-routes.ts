import { z } from 'zod';
import { requireWithin } from '../../../application/audit/checkpoints.js';
import { permittedExport } from '../../../application/audit/rights.js';
import { anyPerson } from '../../../application/use-case.js';
import type { Access } from '../../../domain/access/access.js';
import { scanLeaves, type Leaf } from '../../../projections/audit-log/queries.js';
import type { Api } from '../api.js';
import { count } from '../fields.js';
import { recheck, type AuditContext } from './context.js';
import { CSV_HEADER, csvRows } from './csv.js';
import { ocsfEvent } from './ocsf.js';
import { bodyOf, filterQuery, textAnswer } from './schemas.js';
import { entryView } from './views.js';

interface Format {
  readonly type: string;
  readonly file: string;
  readonly header?: string;
  readonly write: (leaves: readonly Leaf[], access: Access) => string;
}

const NDJSON = 'application/x-ndjson';
const formatName = z.enum(['ndjson', 'csv', 'ocsf']);

const FORMATS: Record<z.output<typeof formatName>, Format> = {
  ndjson: {
    type: NDJSON,
    file: 'audit.ndjson',
    write: (leaves) => leaves.map(({ leaf }) => `${leaf}\n`).join(''),
  },
  csv: {
    type: 'text/csv',
    file: 'audit.csv',
    header: CSV_HEADER,
    write: (leaves, access) => csvRows(leaves.map((leaf) => entryView(access, leaf))),
  },
  ocsf: {
    type: NDJSON,
    file: 'audit.ocsf.ndjson',
    write: (leaves, access) =>
      leaves.map((leaf) => `${JSON.stringify(ocsfEvent(entryView(access, leaf)))}\n`).join(''),
  },
};

export function exportRoutes(api: Api, context: AuditContext) {
  const route = api('Audit');

  route.get('/audit/export', anyPerson, {
    summary: 'Download the audit log, oldest first',
    query: z.strictObject({
      format: formatName.default('ndjson'),
      size: count.optional().describe('Only what a checkpoint of this size covers.'),
      start: count.optional().describe('The index to begin at.'),
      ...filterQuery,
    }),
    response: textAnswer('In NDJSON, each line is one Merkle leaf.', NDJSON, 'text/csv'),
    async handler({ request, reply, asker, query: { format, size, start = 0, ...asked } }) {
      const filter = permittedExport(asker, asked);
      const whole = await context.tree.complete();
      const extent = { ...whole, size: size ?? whole.size };
      requireWithin(whole.size, 'size', extent.size);
      const { type, file, header, write } = FORMATS[format];

      // A failure from here on cuts the connection, so a part is never taken for the whole.
      async function* chunks() {
        if (header) yield header;
        for await (const leaves of scanLeaves(context.sql, extent, start, filter)) {
          yield write(leaves, await recheck(context, request, filter));
        }
      }
      return reply
        .type(`${type}; charset=utf-8`)
        .header('content-disposition', `attachment; filename="${file}"`)
        .send(bodyOf(chunks()));
    },
  });
}
