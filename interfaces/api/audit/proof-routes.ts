import { z } from 'zod';
import { anyPerson } from '../../../application/use-case.js';
import { proofSchema } from '../../../domain/audit/proof.js';
import type { Api } from '../api.js';
import type { AuditContext } from './context.js';
import { positive, textAnswer } from './schemas.js';

const scope = {
  size: positive.optional().describe('Of the checkpoint to prove it against.'),
  since: positive.optional().describe('The size of an earlier checkpoint to link to.'),
};

const proof = { 200: proofSchema };

export function proofRoutes(api: Api, { checkpoints, proofs }: AuditContext) {
  const route = api('Audit');

  route.public('GET', '/audit/key', {
    summary: 'Get the key that verifies checkpoints',
    response: textAnswer('A C2SP verifier key, on one line.', 'text/plain'),
    handler: async () => `${await checkpoints.verifierKey()}\n`,
  });

  route.get('/audit/checkpoint', anyPerson, {
    summary: 'Get a signed checkpoint of everything recorded so far',
    response: textAnswer('A C2SP signed note: origin, size, root and signature.', 'text/plain'),
    handler: async () => (await checkpoints.sign()).note,
  });

  route.get('/audit/consistency', anyPerson, {
    summary: 'Prove that the log extends an earlier checkpoint',
    query: z.strictObject({ ...scope, since: positive }),
    response: proof,
    handler: ({ query }) => proofs.consistency(query),
  });

  route.get('/audit/entries/:index/proof', anyPerson, {
    summary: 'Prove that an entry is in the log',
    query: z.strictObject(scope),
    response: proof,
    handler: ({ asker, params, query }) => proofs.entry(asker, params.index, query),
  });

  route.get('/audit/calls/:id/proof', anyPerson, {
    summary: "Prove a call, the definition that it was served under, and that one's approval",
    query: z.strictObject(scope),
    response: proof,
    handler: ({ asker, params, query }) => proofs.call(asker, params.id, query),
  });
}
