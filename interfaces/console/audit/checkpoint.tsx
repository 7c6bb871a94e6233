import { useApi } from '../api.js';
import { CodeBlock, Copyable } from '../ui/code.js';
import { number } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { claimsOf, KEY_FILE, SaveButton, VerifyCommand } from './evidence.js';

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

export function Checkpoint() {
  const note = useApi('/audit/checkpoint');
  const key = useApi('/audit/key');
  const file = `${note.data ? claimsOf(note.data).size : 'kept'}.checkpoint`;
  return (
    <div className="stack narrow">
      <Card
        title="Current checkpoint"
        description="A signature over everything recorded so far."
        actions={
          note.data && <SaveButton label="Download checkpoint" file={file} text={note.data} />
        }
      >
        <Loaded query={note}>{(text) => <Signed note={text} />}</Loaded>
      </Card>
      <Card
        title="Verifier key"
        description="It checks the signature of every checkpoint and proof."
        actions={key.data && <SaveButton label="Download key" file={KEY_FILE} text={key.data} />}
      >
        <Loaded query={key}>{(text) => <CodeBlock text={text} label="key" />}</Loaded>
      </Card>
      <Card title="At the next audit">
        <p>
          Keep both files where this installation’s operators cannot write. With them, a later
          export shows whether any entry up to now was edited, removed or reordered. The check runs
          offline, and trusts nothing here.
        </p>
        <div className="stack tight">
          <CodeBlock label="export command" text="mcp-ledger audit export -o audit.ndjson" />
          <VerifyCommand file="audit.ndjson" more={` --checkpoint ${file}`} />
        </div>
      </Card>
    </div>
  );
}
