import type { Sql } from 'postgres';
import type { AuditSigner, SigningKey } from '../../application/ports/audit.js';

export const createAuditSigner = (sql: Sql): AuditSigner => ({
  async load() {
    const [row] = await sql<(SigningKey & { size: number; root: Buffer | null })[]>`
      select owner, sealed, verifier_key as "verifierKey", signed_size as size, signed_root as root
      from audit_signer`;
    if (row === undefined) return undefined;
    const { size, root, ...key } = row;
    return { ...key, signed: root === null ? undefined : { size, root } };
  },

  async create({ owner, sealed, verifierKey }) {
    await sql`
      insert into audit_signer (owner, sealed, verifier_key)
      values (${owner}, ${sealed}, ${verifierKey}) on conflict do nothing`;
  },

  async remember({ size, root }) {
    await sql`
      update audit_signer set signed_size = ${size}, signed_root = ${root}
      where signed_size < ${size}`;
  },
});
