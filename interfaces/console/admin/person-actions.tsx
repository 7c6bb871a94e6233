import { api, type Person } from '../api.js';
import { SignInLinkRow } from '../me/sign-in-link.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { RadioField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { fromNow } from '../ui/format.js';
import { ActionRow, Card } from '../ui/page.js';
import { SecretButton } from '../ui/secret.js';

const ROLES = [
  { value: '', label: 'None', hint: 'Only what their teams give them.' },
  { value: 'auditor', label: 'Auditor', hint: 'Reads everything, and changes nothing.' },
  { value: 'admin', label: 'Admin', hint: 'Reviews servers, and manages people and the platform.' },
] as const;

function RoleForm({ person, close }: { person: Person; close: () => void }) {
  const form = useForm({
    initial: { role: person.platformRole ?? ('' as const) },
    submit: ({ role }) =>
      api.put('/people/{id}/platform-role', { id: person.id, body: { role: role || null } }),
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

export function StatusActions({ person }: { person: Person }) {
  const { id, name, status } = person;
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
            action={() => api.post('/people/{id}/reinstate', { id })}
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
            action={() => api.post('/people/{id}/suspend', { id })}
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
          action={() => api.delete('/people/{id}', { id })}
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
  async function issueCode() {
    const made = await api.post('/people/{id}/enrolment-code', { id });
    const note = `They give it to “mcp-ledger enrol”. It expires ${fromNow(made.expiresAt)}.`;
    return { secret: made.code, note };
  }
  return (
    <Card title="Signing in">
      <SignInLinkRow id={id} hint="Signs them in to this console, once." />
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
          action={() => api.delete('/people/{id}/sessions', { id })}
          success="Signed out of every browser"
        >
          Every browser in which they are signed in is signed out.
        </ConfirmButton>
      </ActionRow>
    </Card>
  );
}
