import { useItems, type Detection, type Server } from '../../api.js';
import { Copyable } from '../../ui/code.js';
import {
  CheckboxesField,
  RadioField,
  SelectField,
  SwitchField,
  TextField,
} from '../../ui/fields.js';
import { namedOption } from '../../ui/options.js';
import { AUTH_MODES, TOKEN_METHODS } from '../connection-facts.js';
import { KEPT, SEALED, SecretFields } from './secret-fields.js';
import { CLIENT_SOURCES, clientKey, type ServerForm } from './values.js';

const METHOD_OPTIONS = { '': 'As the authorization server prefers', ...TOKEN_METHODS };

interface AuthFieldsProps {
  readonly form: ServerForm;
  /** The authentication that is saved, unless the server is new. */
  readonly saved: Server['auth'] | undefined;
  readonly detection: Detection | undefined;
}

function OAuthFields({ form, saved, detection }: AuthFieldsProps) {
  const present = saved?.mode === 'oauth' ? saved : undefined;
  const ways = [
    ...(detection?.clientOptions ?? []),
    ...(present ? [present.client] : []),
    { source: 'entered' as const },
  ];
  const clients = Object.fromEntries(
    ways.map((way) => [
      clientKey(way),
      [CLIENT_SOURCES[way.source], 'provider' in way ? way.provider : ''].join(' ').trim(),
    ]),
  );
  const scopes = new Set([
    ...(detection?.supportedScopes ?? []),
    ...(present?.scopes ?? []),
    ...form.values['auth.scopes'],
  ]);
  const callbackUrl = detection?.callbackUrl ?? present?.callbackUrl;
  return (
    <>
      <RadioField {...form.field('auth.client.source')} label="OAuth client" options={clients} />
      {form.values['auth.client.source'] === 'entered' && (
        <>
          {callbackUrl && (
            <p className="muted">
              Create an OAuth app at the authorization server, with the callback URL{' '}
              <Copyable text={callbackUrl} label="callback URL" />
            </p>
          )}
          <div className="field-row">
            <TextField {...form.field('auth.client.clientId')} label="Client ID" mono />
            <TextField
              {...form.field('auth.client.clientSecret')}
              label="Client secret"
              type="password"
              mono
              hint={present?.client.secretSet ? KEPT : SEALED}
            />
            <SelectField
              {...form.field('auth.client.tokenMethod')}
              label="Token method"
              options={METHOD_OPTIONS}
            />
          </div>
        </>
      )}
      <CheckboxesField
        {...form.field('auth.scopes')}
        label="Scopes"
        options={[...scopes]}
        hint={`With none, people get the authorization server’s default access.${detection ? '' : ' Detect sign-in lists more.'}`}
      />
      <details>
        <summary className="muted">Advanced</summary>
        <div className="stack advanced">
          <SwitchField
            {...form.field('auth.sendResourceIndicator')}
            label="Send resource indicator"
            hint="Makes tokens work only for this server. Turn it off only if the authorization server refuses it."
          />
          <TextField
            {...form.field('otherScopes')}
            label="Scopes that the server does not list"
            optional
            mono
          />
        </div>
      </details>
    </>
  );
}

function ProviderFields({ form }: { form: ServerForm }) {
  const providers = useItems('/providers').data ?? [];
  if (providers.length === 0) return null;
  const options = [{ value: '', label: 'None' }, ...providers.map(namedOption)];
  return (
    <div className="field-row">
      <SelectField
        {...form.field('userAuthorization.provider')}
        label="Required provider"
        options={options}
        hint="Each call then also carries the caller’s own token there."
      />
      {form.values['userAuthorization.provider'] && (
        <TextField
          {...form.field('userAuthorization.scopes')}
          label="Provider scopes"
          optional
          mono
          hint="Separated by spaces."
        />
      )}
    </div>
  );
}

export function AuthFields(props: AuthFieldsProps) {
  const { form, saved, detection } = props;
  const mode = form.values['auth.mode'];
  const offersOAuth = detection?.result === 'oauth' || [saved?.mode, mode].includes('oauth');
  const removal = saved?.mode === 'header' ? ' Choosing it erases the stored secrets.' : '';
  const modes = {
    none: { label: AUTH_MODES.none, hint: `Calls carry only the signed identity token.${removal}` },
    header: {
      label: AUTH_MODES.header,
      hint: 'A fixed secret, such as an API key, on every request. There may be several.',
    },
    oauth: {
      label: AUTH_MODES.oauth,
      disabled: !offersOAuth,
      hint: offersOAuth
        ? 'Each person signs in once, and their calls carry their own token.'
        : 'Offered once Detect sign-in has found it.',
    },
  };
  return (
    <>
      <RadioField {...form.field('auth.mode')} label="Mode" options={modes} />
      {mode === 'header' && <SecretFields form={form} saved={saved} />}
      {mode === 'oauth' ? <OAuthFields {...props} /> : <ProviderFields form={form} />}
      <SwitchField
        {...form.field('sendIdentityToken')}
        label="Send identity token"
        hint="The caller’s name, email and teams, signed. Turn it off for a server run outside your company."
      />
    </>
  );
}
