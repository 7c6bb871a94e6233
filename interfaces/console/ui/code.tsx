import { Copy } from 'lucide-react';
import { IconButton } from './button.js';
import { Text, Visible } from './text.js';
import { toast } from './toast.js';

const FINGERPRINT_SHOWN = 12;

export async function copy(text: string) {
  try {
    await navigator.clipboard.writeText(text);
    toast('Copied', 'good');
  } catch {
    toast('The browser does not allow copying here. Select the text instead.', 'bad');
  }
}

type Labelled = { readonly text: string; readonly label: string };

const CopyButton = ({ text, label }: Labelled) => (
  <IconButton icon={Copy} label={`Copy ${label}`} onClick={() => void copy(text)} />
);

/** A short value in a line, such as an address. `shown` abbreviates it. */
export const Copyable = ({ text, label, shown }: Labelled & { shown?: string }) => (
  <span className="copyable" title={shown && text}>
    <Text mono>{shown ?? text}</Text>
    <CopyButton text={text} label={label} />
  </span>
);

export const shortHash = (hash: string) => hash.slice(0, FINGERPRINT_SHOWN);

export const Fingerprint = ({ value, label }: { value: string; label?: string }) => (
  <Copyable text={value} label={label ?? 'fingerprint'} shown={shortHash(value)} />
);

/** A block that is safe for untrusted text. `label` names the text, as in "Copy <label>". */
export const CodeBlock = ({ text, label }: Labelled) => (
  <div className="well code-block">
    <pre tabIndex={0} role="group" aria-label={label}>
      <Visible text={text} />
    </pre>
    <CopyButton text={text} label={label} />
  </div>
);

export const Json = ({ value, label }: { value: unknown; label: string }) => (
  <CodeBlock text={JSON.stringify(value, null, 2)} label={label} />
);
