import { api } from '../api/client.js';
import { useMe } from '../api/me.js';
import { ActionRow } from '../ui/action-row.js';
import { ConfirmButton } from '../ui/dialog.js';
import { Card } from '../ui/page.js';
import { PersonFacts } from './person-facts.js';
import { SignInLinkRow } from './sign-in-link.js';

export const Account = () => (
  <div className="stack narrow">
    <Card title="Profile">
      <PersonFacts person={useMe()} />
    </Card>
    <Card title="Browsers">
      <SignInLinkRow holder="/me" hint="Signs you in on another browser or device." />
      <ActionRow title="Sign out everywhere" hint="Keys, tokens and clients keep working.">
        <ConfirmButton
          variant="danger"
          label="Sign out everywhere"
          title="Sign out of every browser?"
          action={() => api.delete('/me/sessions').then(() => location.assign('/sign-in'))}
        >
          That includes this one.
        </ConfirmButton>
      </ActionRow>
    </Card>
  </div>
);
