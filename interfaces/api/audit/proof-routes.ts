import { z } from 'zod';
import { proofSchema } from '../../../domain/audit/proof.js';
import type { Api } from '../api.js';
import { count, idParams } from '../fields.js';
import { anyone, askerOf, signedIn } from '../guards.js';
import type { AuditContext } from './context.js';
import { positive, tags, textAnswer } from './schemas.js';

const scope = {
  size: positive.optional().meta({ description: 'Of the checkpoint to prove it against.' }),
  since: positive.optional().meta({ description: 'The size of an earlier checkpoint to link to.' }),
};

const proof = { 200: proofSchema };

export function proofRoutes(api: Api, { checkpoints, proofs }: AuditContext) {
  api.get('/audit/key', {
    config: anyone,
    schema: {
      tags,
      summary: 'Get the key that verifies checkpoints',
      response: textAnswer('A C2SP verifier key, on one line.', 'text/plain'),
    },
    handler: async () => `${await checkpoints.verifierKey()}\n`,
  });

  api.get('/audit/checkpoint', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Get a signed checkpoint of everything recorded so far',
      response: textAnswer('A C2SP signed note: origin, size, root and signature.', 'text/plain'),
    },
    handler: async () => (await checkpoints.sign()).note,
  });

  api.get('/audit/consistency', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Prove that the log extends an earlier checkpoint',
      querystring: z.strictObject({ ...scope, since: positive }),
      response: proof,
    },
    handler: (request) => proofs.consistency(request.query),
  });

  api.get('/audit/entries/:index/proof', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Prove that an entry is in the log',
      params: z.object({ index: count }),
      querystring: z.strictObject(scope),
      response: proof,
    },
    handler: (request) => proofs.entry(askerOf(request), request.params.index, request.query),
  });

  api.get('/audit/calls/:id/proof', {
    config: signedIn,
    schema: {
      tags,
      summary: "Prove a call, the definition that it was served under, and that one's approval",
      params: idParams,
      querystring: z.strictObject(scope),
      response: proof,
    },
    handler: (request) => proofs.call(askerOf(request), request.params.id, request.query),
  });
}
