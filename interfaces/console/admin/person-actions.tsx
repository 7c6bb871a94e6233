import type { enrolmentCodeSchema } from '../../api/access/schemas.js';
import { api, path, type Answer } from '../api/client.js';
import type { Person } from '../api/types.js';
import { SignInLinkRow } from '../me/sign-in-link.js';
import { ActionRow } from '../ui/action-row.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { RadioField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { fromNow } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { SecretButton } from '../ui/secret.js';

const ROLES = [
  { value: '', label: 'None', hint: 'Only what their teams give them.' },
  { value: 'auditor', label: 'Auditor', hint: 'Reads everything, and changes nothing.' },
  { value: 'admin', label: 'Admin', hint: 'Reviews servers, and manages people and the platform.' },
];

function RoleForm({ person, close }: { person: Person; close: () => void }) {
  const form = useForm({
    initial: { role: (person.platformRole ?? '') as string },
    submit: ({ role }) => api.put(path`/people/${person.id}/platform-role`, { role: role || null }),
    blame: { last_admin: 'role' },
    success: 'Role changed',
    onDone: close,
  });
  return (
    <Form form={form} submitLabel="Change role" onCancel={close}>
      <RadioField label="Platform role" options={ROLES} {...form.field('role')} />
    </Form>
  );
}

export function Standing({ person }: { person: Person }) {
  const { name, status } = person;
  const target = path`/people/${person.id}`;
  return (
    <Card title="Standing">
      <ActionRow title="Platform role" hint="No platform role gives use of a gateway.">
        <DialogButton label="Change role" title={`Platform role of ${name}`}>
          {(close) => <RoleForm person={person} close={close} />}
        </DialogButton>
      </ActionRow>
      {status === 'suspended' ? (
        <ActionRow key="suspended" title="Suspended" hint="None of their credentials works.">
          <ConfirmButton
            label="Reinstate"
            title={`Reinstate ${name}?`}
            action={() => api.post(`${target}/reinstate`)}
            success="Reinstated"
          >
            Their keys, tokens and clients work again.
          </ConfirmButton>
        </ActionRow>
      ) : (
        <ActionRow title="Suspend" hint="Stops all of their access, until they are reinstated.">
          <ConfirmButton
            variant="danger"
            label="Suspend"
            title={`Suspend ${name}?`}
            action={() => api.post(`${target}/suspend`)}
            success="Suspended"
          >
            Their keys, tokens, clients and browser sessions stop at once.
          </ConfirmButton>
        </ActionRow>
      )}
      <ActionRow title="Erase" hint="Deletes their name and address, for good.">
        <ConfirmButton
          variant="danger"
          label="Erase"
          title={`Erase ${name}?`}
          action={() => api.delete(target)}
          success="Erased"
        >
          <p>Their roles, memberships, grants and credentials end. This cannot be undone.</p>
          <p>
            The audit log keeps what they did, under “Erased person”, and its proofs stay valid.
          </p>
        </ConfirmButton>
      </ActionRow>
    </Card>
  );
}

export function SigningIn({ person: { id, name } }: { person: Person }) {
  const target = path`/people/${id}`;
  async function issueCode() {
    const made = await api.post<Answer<typeof enrolmentCodeSchema>>(`${target}/enrolment-code`);
    const note = `They give it to “mcp-ledger enrol”. It expires ${fromNow(made.expiresAt)}.`;
    return { secret: made.code, note };
  }
  return (
    <Card title="Signing in">
      <SignInLinkRow holder={target} hint="Signs them in to this console, once." />
      <ActionRow title="Enrolment code" hint="Gives them a management token without a browser.">
        <SecretButton
          label="Make code"
          title="Make an enrolment code"
          noun="code"
          issue={issueCode}
        >
          It replaces any earlier code. Using it revokes their other management tokens.
        </SecretButton>
      </ActionRow>
      <ActionRow title="Browser sessions" hint="Keys, tokens and clients keep working.">
        <ConfirmButton
          label="Sign out everywhere"
          title={`Sign ${name} out?`}
          action={() => api.delete(`${target}/sessions`)}
          success="Signed out of every browser"
        >
          Every browser in which they are signed in is signed out.
        </ConfirmButton>
      </ActionRow>
    </Card>
  );
}
