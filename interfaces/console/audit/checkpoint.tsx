import { useState } from 'react';
import { useApi } from '../api.js';
import { CodeBlock, Copyable } from '../ui/code.js';
import { number } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { claimsOf, PROGRAM, SaveButton, Verifying } from './evidence.js';

function Signed({ note }: { note: string }) {
  const { origin, size, root } = claimsOf(note);
  return (
    <>
      <Facts
        facts={{
          Entries: number(size),
          Root: <Copyable text={root} label="root" />,
          Log: <Text mono>{origin}</Text>,
        }}
      />
      <CodeBlock text={note} label="checkpoint" />
    </>
  );
}

function AtNextAudit({ note }: { note: string }) {
  // The log grows while the page is open, and the command has to name the file that was saved.
  const [saved, setSaved] = useState<string>();
  const file = `${claimsOf(note).size}.checkpoint`;
  const exporting = `${PROGRAM} audit export -o audit.ndjson --ledger-url ${location.origin}`;
  return (
    <>
      <div className="stack tight">
        <p className="muted">
          At that audit, export the log first, with a platform admin’s or auditor’s management token
          in <code>MCP_LEDGER_TOKEN</code>.
        </p>
        <CodeBlock label="export command" text={exporting} />
      </div>
      <Verifying file="audit.ndjson" more={` --checkpoint ${saved ?? file}`}>
        <SaveButton label="Download checkpoint" file={file} text={note} onSave={setSaved} />
      </Verifying>
    </>
  );
}

export function Checkpoint() {
  const note = useApi('/audit/checkpoint');
  const key = useApi('/audit/key');
  return (
    <div className="stack narrow">
      <Card title="Current checkpoint" description="A signature over everything recorded so far.">
        <Loaded query={note}>{(text) => <Signed note={text} />}</Loaded>
      </Card>
      <Card
        title="Verifier key"
        description="It checks the signature of every checkpoint and proof."
      >
        <Loaded query={key}>{(text) => <CodeBlock text={text} label="key" />}</Loaded>
      </Card>
      <Card title="For the next audit">
        <p>
          Keep the checkpoint and the key where this installation’s operators cannot write. With
          them, a later export shows whether any entry up to now was edited, removed or reordered.
        </p>
        <Loaded query={note}>{(text) => <AtNextAudit note={text} />}</Loaded>
      </Card>
    </div>
  );
}
