import { User, Users } from 'lucide-react';
import { Fragment } from 'react';
import { without } from '../../../domain/merge.js';
import { useApi, useItems, type GatewayDetail, type Grant } from '../api.js';
import { Badge } from '../ui/badge.js';
import { Chip } from '../ui/chip.js';
import { FieldGroup } from '../ui/fields.js';
import type { Bound } from '../ui/form.js';
import { PersonPicker, Picker } from '../ui/picker.js';
import { Text } from '../ui/text.js';

/** What came with the gateway about its grants. Anybody else's name is looked up. */
type Named = {
  readonly names?: GatewayDetail['granteeNames'];
  readonly idle?: GatewayDetail['idleGrants'];
};

type GranteesProps = Named & { grants: readonly Grant[]; onRemove?: (grant: Grant) => void };

const idOf = (grant: Grant) => ('team' in grant ? `team ${grant.team}` : `person ${grant.person}`);

function useName(grant: Grant, names: Named['names']) {
  const id = 'person' in grant ? grant.person : '';
  const known = 'team' in grant ? grant.team : names?.[id];
  const person = useApi('/people/{id}', { id }, { enabled: known === undefined });
  return known ?? person.data?.name ?? (person.error ? id : '…');
}

function Grantee({
  grant,
  names,
  idle,
  onRemove,
}: Omit<GranteesProps, 'grants'> & { grant: Grant }) {
  const name = useName(grant, names);
  const cause = idle?.find((each) => idOf(each.grant) === idOf(grant))?.cause;
  const [Icon, type] = 'team' in grant ? [Users, 'Team'] : [User, 'Person'];
  return (
    <Chip label={name} onRemove={onRemove && (() => onRemove(grant))}>
      <Icon role="img" aria-label={type} />
      <Text>{name}</Text>
      {cause && <Badge tone="warn">{cause}: no access</Badge>}
    </Chip>
  );
}

export function Grantees({ grants, ...each }: GranteesProps) {
  if (grants.length === 0) return <span className="muted">Nobody yet</span>;
  return (
    <div className="row">
      {grants.map((grant) => (
        <Grantee key={idOf(grant)} grant={grant} {...each} />
      ))}
    </div>
  );
}

/** Says what became of the grants. */
export const GrantsChange = ({
  before,
  after,
  names,
}: Named & Record<'before' | 'after', Grant[]>) =>
  Object.entries({ added: without(after, before), removed: without(before, after) }).map(
    ([verb, grants]) =>
      grants.map((grant) => (
        <Fragment key={idOf(grant)}>
          {verb} <Grantee grant={grant} names={names} />{' '}
        </Fragment>
      )),
  );

export function GrantsField({ value, onChange, error, names, idle }: Bound<Grant[]> & Named) {
  const teams = useItems('/teams');
  const granted = new Set(value.map(idOf));
  const hint = 'A team’s grant covers its members and its service accounts.';
  return (
    <FieldGroup label="Granted to" hint={hint} error={error}>
      <div className="stack tight">
        <Grantees
          grants={value}
          names={names}
          idle={idle}
          onRemove={(grant) => onChange(without(value, [grant]))}
        />
        <div className="field-row">
          <Picker
            label="Grant to a team"
            placeholder="Add a team…"
            value=""
            onChange={(team) => onChange([...value, { team }])}
            status={teams.data ? undefined : (teams.error?.message ?? 'Loading…')}
            options={(teams.data ?? [])
              .filter(({ slug }) => !granted.has(idOf({ team: slug })))
              .map(({ slug, name }) => ({ value: slug, label: `${slug} (${name})` }))}
          />
          <PersonPicker
            label="Grant to a person"
            placeholder="Add a person…"
            value=""
            onChange={(person) => onChange([...value, { person }])}
            where={({ id, status }) => status !== 'erased' && !granted.has(idOf({ person: id }))}
          />
        </div>
      </div>
    </FieldGroup>
  );
}
