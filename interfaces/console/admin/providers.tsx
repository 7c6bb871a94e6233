import { Fingerprint, Plus } from 'lucide-react';
import { Link } from 'wouter';
import { api, path, useItems, type Provider } from '../api.js';
import { TOKEN_METHODS } from '../servers/connection-facts.js';
import { Badge } from '../ui/badge.js';
import { Copyable } from '../ui/code.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { Card, Facts } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ProviderForm } from './provider-form.js';

const Actions = ({ provider }: { provider: Provider }) => (
  <>
    <DialogButton wide label="Edit" title={`Edit ${provider.name}`}>
      {(close) => <ProviderForm provider={provider} close={close} />}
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
            {(close) => <ProviderForm close={close} />}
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
