import { User, Users } from 'lucide-react';
import { useItems, type Grant } from '../api.js';
import { Chip } from '../ui/chip.js';
import { FieldGroup } from '../ui/fields.js';
import { Filter } from '../ui/filters.js';
import type { Bound } from '../ui/form.js';
import { personOption, slugOption } from '../ui/options.js';
import { ErrorState } from '../ui/states.js';
import { Text } from '../ui/text.js';

const idOf = (grant: Grant) => ('team' in grant ? `team ${grant.team}` : `person ${grant.person}`);

export function Grantees(props: { grants: readonly Grant[]; onRemove?: (grant: Grant) => void }) {
  const { grants, onRemove } = props;
  const enabled = grants.some((grant) => 'person' in grant);
  const people = useItems('/people', {}, { enabled }).data;
  if (grants.length === 0) return <span className="muted">Nobody yet</span>;
  return (
    <div className="row">
      {grants.map((grant) => {
        const name =
          'team' in grant
            ? grant.team
            : (people?.find(({ id }) => id === grant.person)?.name ?? grant.person);
        const [Icon, type] = 'team' in grant ? [Users, 'Team'] : [User, 'Person'];
        return (
          <Chip key={idOf(grant)} label={name} onRemove={onRemove && (() => onRemove(grant))}>
            <Icon role="img" aria-label={type} />
            <Text>{name}</Text>
          </Chip>
        );
      })}
    </div>
  );
}

export function GrantsField({ value, onChange, error }: Bound<Grant[]>) {
  const teams = useItems('/teams');
  const people = useItems('/people');
  const granted = new Set(value.map(idOf));
  const hint = 'A team’s grant covers its members and its service accounts.';
  const failed = [teams, people].find((query) => query.error);
  return (
    <FieldGroup label="Granted to" hint={hint} error={error}>
      <div className="stack tight">
        <Grantees
          grants={value}
          onRemove={(grant) => onChange(value.filter((each) => each !== grant))}
        />
        {failed && <ErrorState query={failed} />}
        <div className="field-row">
          <Filter
            label="Grant to a team"
            all="Add a team…"
            value=""
            onChange={(team) => onChange([...value, { team }])}
            options={(teams.data ?? [])
              .filter(({ slug }) => !granted.has(idOf({ team: slug })))
              .map(slugOption)}
          />
          <Filter
            label="Grant to a person"
            all="Add a person…"
            value=""
            onChange={(person) => onChange([...value, { person }])}
            options={(people.data ?? [])
              .filter(({ id }) => !granted.has(idOf({ person: id })))
              .map(personOption)}
          />
        </div>
      </div>
    </FieldGroup>
  );
}
