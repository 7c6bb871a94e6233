import { ScanSearch } from 'lucide-react';
import { useEffect } from 'react';
import { SERVER_LIMITS } from '../../../../domain/server/settings.js';
import { api, teamsWhere, useMe, type Server } from '../../api.js';
import { Button } from '../../ui/button.js';
import { NameAndSlug, SelectField, SwitchField, TextField } from '../../ui/fields.js';
import { Form, useForm } from '../../ui/form.js';
import { Notice } from '../../ui/notice.js';
import { namedOption } from '../../ui/options.js';
import { Card } from '../../ui/page.js';
import { toastRefresh } from '../refresh-outcome.js';
import { AllowanceFields } from './allowance-fields.js';
import { AuthFields } from './auth-fields.js';
import { DetectionResult, useDetection } from './detection.js';
import { locateSecret } from './rows.js';
import { TwinNotice } from './twin-notice.js';
import { BLAME, settingsOf, valuesOf, type ServerForm } from './values.js';

const TIMEOUT = SERVER_LIMITS.timeoutSeconds;

interface ServerFieldsProps {
  readonly form: ServerForm;
  /** The server that is edited. Without it, one is added. */
  readonly server?: Server;
}

export const useTeamOptions = () => teamsWhere(useMe(), 'edit_servers').map(namedOption);

function Naming({ form, server }: ServerFieldsProps) {
  const teams = useTeamOptions();
  const hint = `Gateways name its tools ${form.values.slug || 'slug'}__tool. It never changes.`;
  return (
    <Card title="Server">
      {server ? (
        <TextField {...form.field('name')} label="Name" />
      ) : (
        <NameAndSlug form={form} hint={hint} />
      )}
      {!server && teams.length > 1 && (
        <SelectField {...form.field('team')} label="Team" options={teams} />
      )}
      <TextField
        {...form.field('description')}
        label="Description"
        optional
        rows={2}
        hint="Shown in the catalog once it is published."
      />
    </Card>
  );
}

function watchHint({ form, server }: ServerFieldsProps) {
  const heldBack = form.values.driftWatch && server?.driftWatchHeldBack;
  if (heldBack) return `Off for now, despite this switch. ${heldBack}`;
  const needsReader = form.values['auth.mode'] === 'oauth' && server?.auth.mode !== 'oauth';
  return `Each scheduled check also looks for changed definitions${needsReader ? ', once the editor who authorizes it agrees' : ''}.`;
}

/** The authentication alone, for a server that has asked for some. It is detected at once. */
export function SignInFields({ form, server }: Required<ServerFieldsProps>) {
  const { detect, takeUrl, busy, detection, error } = useDetection(form, server);
  useEffect(() => detect(server.url), [detect, server.url]);
  if (busy) return <Notice>Asking the server how clients sign in…</Notice>;
  return (
    <>
      {error && <Notice tone="bad">{error}</Notice>}
      {detection && <DetectionResult detection={detection} onUrl={takeUrl} />}
      <AuthFields form={form} saved={server.auth} detection={detection} />
    </>
  );
}

export function ServerFields(props: ServerFieldsProps) {
  const { form, server } = props;
  const { detect, takeUrl, busy, detection, error } = useDetection(form, server);
  const url = form.field('url');
  return (
    <>
      <Naming {...props} />
      <Card title="Connection">
        <TextField
          {...url}
          error={url.error ?? error}
          label="URL"
          type="url"
          mono
          placeholder="https://tools.example.com/mcp"
          hint="Its Streamable HTTP endpoint. Credentials belong below, never in the URL."
          beside={
            <Button
              icon={ScanSearch}
              busy={busy}
              disabled={!url.value.trim()}
              onClick={() => detect(url.value)}
            >
              Detect sign-in
            </Button>
          }
        />
        {url.value !== server?.url && (
          <TwinNotice
            team={form.values.team}
            url={url.value}
            query={form.values.query}
            own={server?.slug}
          />
        )}
        {detection && <DetectionResult detection={detection} onUrl={takeUrl} />}
        <div className="field-row">
          <TextField
            {...form.field('timeoutSeconds')}
            label="Timeout (seconds)"
            inputMode="numeric"
            hint={`For one exchange, ${TIMEOUT.min} to ${TIMEOUT.max}.`}
          />
          <SwitchField
            {...form.field('enabled')}
            label="Enabled"
            hint="While off, nothing calls it."
          />
          <SwitchField {...form.field('driftWatch')} label="Drift watch" hint={watchHint(props)} />
        </div>
      </Card>
      <Card title="Authentication">
        <AuthFields form={form} saved={server?.auth} detection={detection} />
      </Card>
      <AllowanceFields form={form} isNew={!server} />
    </>
  );
}

export function AddForm({ team, onAdded }: { team: string; onAdded?: (server: Server) => void }) {
  const form = useForm({
    initial: { ...valuesOf(), team },
    blame: BLAME,
    locate: locateSecret,
    submit: (values) =>
      api.post('/teams/{team}/servers', {
        team: values.team,
        body: { ...settingsOf(values), slug: values.slug },
      }),
    onDone({ server, refresh }) {
      toastRefresh(`Added ${server.name}`, server.readerLapse ? undefined : refresh);
      onAdded?.(server);
    },
  });
  return (
    <Form form={form} submitLabel="Add server">
      <ServerFields form={form} />
    </Form>
  );
}
