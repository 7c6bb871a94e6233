import { Link } from 'wouter';
import type { Gateway } from '../api/types.js';
import { NewCredential } from '../me/credentials.js';
import { ClientSetup } from '../ui/client-setup.js';
import { Card } from '../ui/page.js';

export const Connect = ({ gateway }: { gateway: Gateway }) => (
  <div className="narrow">
    <Card
      title="Connect a client"
      actions={
        <NewCredential kind="key" source="/keys">
          {(key) => <ClientSetup gateway={gateway} gatewayKey={key} />}
        </NewCredential>
      }
    >
      <ClientSetup gateway={gateway} />
      <p className="muted">
        A client that <Link href="/me/clients">signs in</Link> can use this gateway alone. A{' '}
        <Link href="/me">key</Link> works on every gateway that you may use. For an unattended
        agent, use the key of a team’s service account.
      </p>
    </Card>
  </div>
);
