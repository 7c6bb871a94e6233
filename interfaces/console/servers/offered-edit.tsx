// Edits that a server's page offers, each made with one button.
import { useEffect, type ReactNode } from 'react';
import { api, may, path, useAction, type Answer, type Server, type ServerEdit } from '../api.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { Confirm, DialogButton } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';
import { toastRefresh } from './refresh-outcome.js';

export type Effects = Answer<'/servers/{slug}/edit-preview', 'post'>['effects'];

export const EffectList = ({ effects }: { effects: Effects }) => (
  <ul>
    {effects.map(({ code, message }) => (
      <li key={code}>{message}</li>
    ))}
  </ul>
);

interface OfferedEditProps {
  readonly server: Server;
  readonly edit: ServerEdit;
  readonly label: string;
  /** What the edit is for. */
  readonly children: ReactNode;
}

/** It can be saved only once its side effects are on the page. */
function Previewed({ server: { slug, status }, edit: body, label, children }: OfferedEditProps) {
  const { mutate, data, error } = useAction(
    () => api.post('/servers/{slug}/edit-preview', { slug, body }),
    { readOnly: true, onError: () => undefined },
  );
  useEffect(() => mutate(), [mutate, status]);
  if (error) {
    const settings = (
      <LinkButton href={path`/servers/${slug}/settings`}>Open its settings</LinkButton>
    );
    return (
      <Notice tone="bad" title="It cannot be saved from here" actions={settings}>
        <Text>{error.message}</Text>
      </Notice>
    );
  }
  if (data === undefined) return <Notice>Finding out what this would cause…</Notice>;
  const isMild = data.effects.every(({ code }) => code === 'reads_again');
  async function save() {
    // The offer goes with the edit, and this dialog with it, so the outcome is told here.
    toastRefresh('Saved', (await api.patch('/servers/{slug}', { slug, body })).refresh);
  }
  return (
    <Confirm label={label} action={save}>
      {children}
      {data.effects.length > 0 && (
        <Notice tone={isMild ? 'info' : 'warn'} title="If this is saved">
          <EffectList effects={data.effects} />
        </Notice>
      )}
    </Confirm>
  );
}

export const OfferedEdit = (props: OfferedEditProps & { title: string }) =>
  may(props.server, 'edit_servers') && (
    <DialogButton label={props.label} title={props.title}>
      <Previewed {...props} />
    </DialogButton>
  );

/** Offers the URL to which the latest check or reading was redirected. */
export function RedirectOffer({ server }: { server: Server }) {
  const url = server.health?.error?.redirectsTo;
  if (url === undefined || url === server.url) return null;
  const move = (
    // Another redirect closes the dialog, so that it never saves a URL that it did not preview.
    <OfferedEdit
      key={url}
      server={server}
      edit={{ url }}
      label="Use this URL"
      title={`Move ${server.name}?`}
    >
      <p>
        Its URL becomes <Text mono>{url}</Text>. The server named that address, so use it only if
        you trust it.
      </p>
    </OfferedEdit>
  );
  return (
    <Notice title="It redirects to another URL" actions={move}>
      <Copyable text={url} label="URL that it redirects to" />
    </Notice>
  );
}
