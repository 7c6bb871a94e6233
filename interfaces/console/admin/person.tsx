import { useApi, withQuery, type Person } from '../api.js';
import { Credentials } from '../me/credentials.js';
import { PersonFacts } from '../me/person-facts.js';
import { LinkButton } from '../ui/button.js';
import { DialogButton } from '../ui/dialog.js';
import { Card, PageHeader } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { PersonBadges, ProfileForm } from './people.js';
import { SigningIn, StatusActions } from './person-actions.js';

function Sections({ person, mayManage }: { person: Person; mayManage: boolean }) {
  const { id, name, status } = person;
  const erased = status === 'erased';
  const managed = mayManage && !erased;
  const editing = managed && (
    <DialogButton label="Edit" title={`Edit ${name}`}>
      {(close) => <ProfileForm person={person} close={close} />}
    </DialogButton>
  );
  return (
    <>
      <PageHeader
        title={name}
        crumbs={[{ href: '/admin/people', label: 'People' }]}
        badges={<PersonBadges {...person} />}
        actions={
          <>
            <LinkButton href={withQuery('/audit', { actor: id })}>Audit log</LinkButton>
            <LinkButton href={withQuery('/audit/calls', { caller: id })}>Calls</LinkButton>
          </>
        }
      />
      <Card title="Profile" actions={editing}>
        <PersonFacts person={person} />
      </Card>
      {managed && (
        <div className="columns">
          <StatusActions person={person} />
          {status === 'active' && <SigningIn person={person} />}
        </div>
      )}
      {!erased &&
        (['key', 'token', 'client-grant'] as const).map((kind) => (
          <Credentials key={kind} kind={kind} holder={{ id }} mayRevoke={mayManage} />
        ))}
    </>
  );
}

export const PersonPage = ({ id, mayManage }: { id: string; mayManage: boolean }) => (
  <Loaded query={useApi('/people/{id}', { id })}>
    {(person) => <Sections person={person} mayManage={mayManage} />}
  </Loaded>
);
