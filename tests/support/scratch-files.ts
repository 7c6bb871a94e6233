import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives `file(name, content?)`: a path in a folder that lasts as long as `t`. */
export function scratchFiles(t) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger-files-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  return (name, content?) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}
