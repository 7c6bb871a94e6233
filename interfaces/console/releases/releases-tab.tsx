import { KeyRound, Package, Plus, Upload } from 'lucide-react';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, may, useItems, usePages, type Body, type Release, type Server } from '../api.js';
import { credentialColumns, CreationForm } from '../me/credentials.js';
import { DialogButton } from '../ui/dialog.js';
import { Field, TextField } from '../ui/fields.js';
import { fieldError, Form, useForm } from '../ui/form.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle, Text, Time } from '../ui/text.js';
import { ReleaseBadge, releasePage } from './release-parts.js';

async function definitionsIn(file: File | undefined) {
  if (file === undefined) throw fieldError('file', 'choose a lock file');
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
    return JSON.parse(text) as Body<'/servers/{slug}/releases'>['definitions'];
  } catch (error) {
    throw fieldError('file', `it is not JSON in UTF-8: ${(error as Error).message}`);
  }
}

function SubmitForm({ slug }: { slug: string }) {
  const [file, setFile] = useState<File>();
  const form = useForm({
    initial: { file: '', label: '', url: '' },
    submit: async ({ label, url }) =>
      api.post('/servers/{slug}/releases', {
        slug,
        body: { label, url: url.trim() || undefined, definitions: await definitionsIn(file) },
      }),
    onDone: ({ id }) => navigate(releasePage(slug, id)),
  });
  function choose(chosen: File | undefined) {
    setFile(chosen);
    form.set({ file: chosen ? `${chosen.name} ${chosen.lastModified}` : '' });
  }
  return (
    <Form form={form} submitLabel="Submit">
      <Field
        label="Lock file"
        hint="As “mcp-ledger snapshot” writes it."
        error={form.field('file').error}
      >
        {(wiring) => (
          <input
            {...wiring}
            type="file"
            accept=".json"
            onChange={({ target }) => choose(target.files?.[0])}
          />
        )}
      </Field>
      <TextField label="Label" hint="Such as its version." {...form.field('label')} />
      <TextField
        mono
        optional
        label="New URL"
        hint="The server may then move there without another review."
        {...form.field('url')}
      />
    </Form>
  );
}

function Tokens({ server }: { server: Server }) {
  const { slug } = server;
  const route = '/servers/{slug}/release-tokens';
  const revoke = (id: string) => api.delete(`${route}/{id}`, { slug, id });
  const adding = may(server, 'manage_accounts') && (
    <DialogButton icon={Plus} label="New token" title="New release token">
      <CreationForm
        label="Create token"
        noun="release token"
        create={(body) => api.post(route, { slug, body })}
      />
    </DialogButton>
  );
  return (
    <TableCard
      title="Release tokens"
      description="For a pipeline. One can only read this server, submit its releases and refresh it."
      actions={adding}
      rows={useItems(route, { slug })}
      where={({ status }) => status === 'active'}
      columns={credentialColumns('token', may(server, 'block_servers') && revoke)}
      empty={<Empty icon={KeyRound} title="No active release tokens" />}
    />
  );
}

export function ReleasesTab({ server }: { server: Server }) {
  const { slug } = server;
  const columns: Column<Release>[] = [
    {
      header: 'Release',
      cell: ({ id, label }) => <RowTitle href={releasePage(slug, id)} name={label} />,
    },
    { header: 'Status', cell: ({ status }) => <ReleaseBadge status={status} /> },
    {
      header: 'Submitted',
      secondary: true,
      cell: ({ submitted }) => (
        <>
          <Text>{submitted.byName ?? 'Somebody'}</Text>, <Time at={submitted.at} />
        </>
      ),
    },
    {
      header: 'Rollback until',
      secondary: true,
      cell: ({ rollbackUntil: at }) => at && <Time exact at={at} />,
    },
  ];
  const submitting = may(server, 'deploy_servers') && (
    <DialogButton icon={Upload} label="Submit a release" title="Submit a release">
      <SubmitForm slug={slug} />
    </DialogButton>
  );
  return (
    <>
      <TableCard
        title="Releases"
        description="A release is reviewed before it is deployed, so that rolling it out or back takes no tool away."
        actions={submitting}
        rows={usePages('/servers/{slug}/releases', { slug })}
        columns={columns}
        empty={<Empty icon={Package} title="No releases yet" />}
      />
      {may(server, 'read_accounts') && <Tokens server={server} />}
    </>
  );
}
