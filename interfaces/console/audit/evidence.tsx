import { Download } from 'lucide-react';
import { Button } from '../ui/button.js';
import { CodeBlock } from '../ui/code.js';

export const KEY_FILE = 'ledger.vkey';

/** What a signed checkpoint says. The console, being from the same server, verifies nothing. */
export function claimsOf(note: string) {
  const [origin = '', size = '', root = ''] = note.split('\n');
  return { origin, size: Number(size), root };
}

/** Saves the very text that is shown, which asking the API again would not. */
export function SaveButton({ label, file, text }: { label: string; file: string; text: string }) {
  function save() {
    const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: file }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <Button icon={Download} onClick={save}>
      {label}
    </Button>
  );
}

export const VerifyCommand = ({ file, more = '' }: { file: string; more?: string }) => (
  <CodeBlock label="command" text={`mcp-ledger audit verify ${file} --key ${KEY_FILE}${more}`} />
);
