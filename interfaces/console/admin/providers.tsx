import { Fingerprint, Plus } from 'lucide-react';
import { Link } from 'wouter';
import { differing } from '../../../domain/changes.js';
import { api, path, useItems, type Provider } from '../api.js';
import { TOKEN_METHODS } from '../servers/connection-facts.js';
import { Badge } from '../ui/badge.js';
import { Copyable } from '../ui/code.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { NameAndSlug, SelectField, SwitchField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

const valuesOf = (provider: Partial<Provider> = {}) => ({
  name: provider.name ?? '',
  slug: provider.slug ?? '',
  authorizationUrl: provider.authorizationUrl ?? '',
  tokenUrl: provider.tokenUrl ?? '',
  revocationUrl: provider.revocationUrl ?? '',
  issuer: provider.issuer ?? '',
  sendsIssuer: provider.sendsIssuer ?? false,
  clientId: provider.clientId ?? '',
  clientSecret: '',
  tokenMethod: provider.tokenMethod ?? 'client_secret_basic',
});

const bodyOf = ({ slug, ...values }: ReturnType<typeof valuesOf>) => ({
  ...values,
  revocationUrl: values.revocationUrl.trim() || null,
  issuer: values.issuer.trim() || null,
  clientSecret: (values.tokenMethod !== 'none' && values.clientSecret) || undefined,
});

/** Edits `provider`, or adds a provider if there is none. */
function ProviderForm({ provider }: { provider?: Provider }) {
  const form = useForm({
    initial: valuesOf(provider),
    submit: (values, initial) =>
      provider
        ? api.patch('/providers/{slug}', {
            slug: provider.slug,
            body: differing(bodyOf(initial), bodyOf(values)),
          })
        : api.post('/providers', { body: { ...bodyOf(values), slug: values.slug } }),
    success: provider ? 'Provider saved' : 'Provider added',
  });
  const { initial, values, field } = form;
  const signsOut = (['clientId', 'authorizationUrl', 'tokenUrl'] as const).some(
    (name) => provider && values[name].trim() !== initial[name],
  );
  return (
    <Form form={form} submitLabel={provider ? 'Save' : 'Add provider'}>
      {provider ? (
        <TextField label="Name" {...field('name')} />
      ) : (
        <NameAndSlug form={form} hint="Servers name it by this." />
      )}
      <div className="field-row">
        <TextField mono label="Authorization URL" {...field('authorizationUrl')} />
        <TextField mono label="Token URL" {...field('tokenUrl')} />
      </div>
      <div className="field-row">
        <TextField mono label="Client ID" {...field('clientId')} />
        <SelectField
          label="Client authentication"
          options={TOKEN_METHODS}
          {...field('tokenMethod')}
        />
        {values.tokenMethod !== 'none' && (
          <TextField
            type="password"
            label="Client secret"
            placeholder={provider?.secretSet ? 'Unchanged' : undefined}
            {...field('clientSecret')}
          />
        )}
      </div>
      <div className="field-row">
        <TextField mono optional label="Revocation URL" {...field('revocationUrl')} />
        <TextField mono optional label="Issuer" {...field('issuer')} />
      </div>
      <SwitchField
        label="It always names its issuer"
        hint="An answer without “iss” is then refused."
        {...field('sendsIssuer')}
      />
      {signsOut && (
        <Notice tone="warn" title="Saving this signs everyone out">
          With another client ID, authorization URL or token URL, each person has to connect again.
        </Notice>
      )}
    </Form>
  );
}

const Actions = ({ provider }: { provider: Provider }) => (
  <>
    <DialogButton wide label="Edit" title={`Edit ${provider.name}`}>
      <ProviderForm provider={provider} />
    </DialogButton>
    {provider.servers.length === 0 && (
      <ConfirmButton
        variant="danger"
        label="Delete"
        title={`Delete ${provider.name}?`}
        action={() => api.delete('/providers/{slug}', { slug: provider.slug })}
        success="Provider deleted"
      >
        No server uses it. Its client secret is erased.
      </ConfirmButton>
    )}
  </>
);

function ProviderCard({ provider, mayManage }: { provider: Provider; mayManage: boolean }) {
  const { tokenMethod, secretSet, servers, issuer, revocationUrl } = provider;
  return (
    <Card
      title={<Text>{provider.name}</Text>}
      description={<span className="mono">{provider.slug}</span>}
      actions={mayManage && <Actions provider={provider} />}
    >
      <Facts
        facts={{
          'Authorization URL': <Text mono>{provider.authorizationUrl}</Text>,
          'Token URL': <Text mono>{provider.tokenUrl}</Text>,
          'Revocation URL': revocationUrl && <Text mono>{revocationUrl}</Text>,
          Issuer: issuer && <Text mono>{issuer}</Text>,
          'Client ID': <Text mono>{provider.clientId}</Text>,
          Authentication: (
            <span className="row">
              {TOKEN_METHODS[tokenMethod]}
              {tokenMethod !== 'none' && !secretSet && <Badge tone="bad">Secret missing</Badge>}
            </span>
          ),
          'Callback URL': <Copyable text={provider.callbackUrl} label="callback URL" />,
          'Used by': (
            <span className="row">
              {servers.length === 0 && 'No server'}
              {servers.map((slug) => (
                <Link key={slug} href={path`/servers/${slug}/sign-in`}>
                  {slug}
                </Link>
              ))}
            </span>
          ),
        }}
      />
    </Card>
  );
}

export const Providers = ({ mayManage }: { mayManage: boolean }) => (
  <div className="stack narrow">
    <div className="row">
      <p className="muted">OAuth apps that you have registered elsewhere, for servers to use.</p>
      {mayManage && (
        <div className="push">
          <DialogButton wide icon={Plus} label="New provider" title="New provider">
            <ProviderForm />
          </DialogButton>
        </div>
      )}
    </div>
    <Loaded query={useItems('/providers')}>
      {(providers) =>
        providers.length === 0 ? (
          <Empty card icon={Fingerprint} title="No providers">
            One is needed where a server cannot register a client by itself, or wants each caller’s
            token for another service.
          </Empty>
        ) : (
          providers.map((each) => (
            <ProviderCard key={each.slug} provider={each} mayManage={mayManage} />
          ))
        )
      }
    </Loaded>
  </div>
);
