import { differing } from '../../../domain/changes.js';
import { api, type Provider } from '../api.js';
import { TOKEN_METHODS } from '../servers/connection-facts.js';
import { NameAndSlug, SelectField, SwitchField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { optionsOf } from '../ui/options.js';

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
export function ProviderForm({ provider, close }: { provider?: Provider; close: () => void }) {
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
    onDone: close,
  });
  const { initial, values, field } = form;
  const signsOut = (['clientId', 'authorizationUrl', 'tokenUrl'] as const).some(
    (name) => provider && values[name].trim() !== initial[name],
  );
  return (
    <Form form={form} submitLabel={provider ? 'Save' : 'Add provider'} onCancel={close}>
      {provider ? (
        <TextField label="Name" {...field('name')} />
      ) : (
        <NameAndSlug name={field('name')} slug={field('slug')} hint="Servers name it by this." />
      )}
      <div className="field-row">
        <TextField mono label="Authorization URL" {...field('authorizationUrl')} />
        <TextField mono label="Token URL" {...field('tokenUrl')} />
      </div>
      <div className="field-row">
        <TextField mono label="Client ID" {...field('clientId')} />
        <SelectField
          label="Client authentication"
          options={optionsOf(TOKEN_METHODS)}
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
