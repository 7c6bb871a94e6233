import { ScanSearch } from 'lucide-react';
import { SERVER_LIMITS } from '../../../../domain/server/settings.js';
import { api, teamsWhere, useAction, useMe, type Detection, type Server } from '../../api.js';
import { Button } from '../../ui/button.js';
import { NameAndSlug, SelectField, SwitchField, TextField } from '../../ui/fields.js';
import { Form, useForm } from '../../ui/form.js';
import { Notice, type Tone } from '../../ui/notice.js';
import { namedOption } from '../../ui/options.js';
import { Card, Facts } from '../../ui/page.js';
import { Text, TextIn } from '../../ui/text.js';
import { Scopes } from '../connection-facts.js';
import { toastRefresh } from '../notices.js';
import { AuthFields } from './auth-fields.js';
import {
  BLAME,
  CLIENT_SOURCES,
  clientKey,
  settingsOf,
  valuesOf,
  type ServerForm,
} from './values.js';

const RESULTS: Record<Detection['result'], { tone: Tone; advice?: string }> = {
  open: {
    tone: 'good',
    advice: 'Use None, or Static header if it needs a key that it does not ask for.',
  },
  oauth: { tone: 'good' },
  credentials_required: { tone: 'warn', advice: 'Use a Static header.' },
  unreachable: { tone: 'bad' },
  address_not_allowed: { tone: 'bad' },
};

function DetectionResult(props: { detection: Detection; onUrl: (url: string) => void }) {
  const { result, label, problem, suggestedUrl, authorizationServer, requests } = props.detection;
  const { supportedScopes = [], clientOptions = [] } = props.detection;
  const { tone, advice } = RESULTS[result];
  const clients = new Set(clientOptions.map(({ source }) => CLIENT_SOURCES[source]));
  return (
    <Notice tone={tone} title={label}>
      <div className="stack tight">
        {problem && <Text>{problem.message}</Text>}
        {suggestedUrl ? (
          <div className="row">
            <Text mono>{suggestedUrl}</Text>
            <Button compact onClick={() => props.onUrl(suggestedUrl)}>
              Use this URL
            </Button>
          </div>
        ) : (
          advice
        )}
        {authorizationServer && (
          <Facts
            facts={{
              'Authorization server': <Text mono>{authorizationServer.issuer}</Text>,
              'PKCE S256': 'Supported',
              Scopes: <Scopes scopes={supportedScopes} none="None listed" />,
              Client: <Text lines>{[...clients].join('\n')}</Text>,
            }}
          />
        )}
        {requests.length > 0 && (
          <details>
            <summary className="muted">Requests made ({requests.length})</summary>
            <ol>
              {requests.map(({ method, url, status, error }, index) => (
                <TextIn
                  key={index}
                  as="li"
                  mono
                  text={`${method} ${url} → ${status ?? error?.message}`}
                />
              ))}
            </ol>
          </details>
        )}
      </div>
    </Notice>
  );
}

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

function useDetection({ form, server }: ServerFieldsProps) {
  const action = useAction((url: string) => api.post('/detect', { body: { url } }), {
    readOnly: true,
    onError: () => undefined,
    onDone({ result, clientOptions, suggestedScopes = [] }) {
      const client = clientOptions?.[0];
      // A saved server's authentication changes only when somebody chooses that.
      const mayChoose = !server && form.values['auth.mode'] !== 'header';
      if (mayChoose) {
        const isOpen = result !== 'credentials_required';
        form.set({ 'auth.mode': result === 'oauth' ? 'oauth' : isOpen ? 'none' : 'header' });
      }
      if (client && server?.auth.mode !== 'oauth') {
        form.set({ 'auth.client.source': clientKey(client), 'auth.scopes': [...suggestedScopes] });
      }
    },
  });
  const isCurrent = action.variables === form.values.url;
  return {
    detect: action.mutate,
    busy: action.isPending,
    detection: isCurrent ? action.data : undefined,
    error: isCurrent ? action.error?.message : undefined,
  };
}

export function ServerFields(props: ServerFieldsProps) {
  const { form, server } = props;
  const { detect, busy, detection, error } = useDetection(props);
  const url = form.field('url');
  function takeUrl(suggested: string) {
    form.set({ url: suggested });
    detect(suggested);
  }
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
          <SwitchField
            {...form.field('driftWatch')}
            label="Drift watch"
            hint="Each scheduled check also looks for changed definitions."
          />
        </div>
      </Card>
      <Card title="Authentication">
        <AuthFields form={form} saved={server?.auth} detection={detection} />
      </Card>
    </>
  );
}

export function AddForm({ team, onAdded }: { team: string; onAdded?: (server: Server) => void }) {
  const form = useForm({
    initial: { ...valuesOf(), team },
    blame: BLAME,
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
