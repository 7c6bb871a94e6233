import { Download } from 'lucide-react';
import { use, useId, useState } from 'react';
import { mayOnPlatform, provenUrl, useApi, useMe } from '../api.js';
import { Button, LinkButton } from '../ui/button.js';
import { RadioField, SelectField } from '../ui/fields.js';
import { CloseContext } from '../ui/form.js';
import { slugOption } from '../ui/options.js';
import { Loaded } from '../ui/states.js';
import { useAuditedTeams, type EntryFilters } from './entry-filters.js';
import { claimsOf, SaveButton, Verifying } from './evidence.js';

const FORMATS = {
  ndjson: { label: 'NDJSON', hint: 'The entries exactly as they were hashed.' },
  csv: { label: 'CSV', hint: 'For a spreadsheet, with people’s names.' },
  ocsf: { label: 'OCSF', hint: 'For a SIEM, one event to a line.' },
};

/** The whole log, cut at a checkpoint that is saved beside it, so that the two verify. */
function Verifiable() {
  const checkpoint = useApi('/audit/checkpoint', {}, { fixed: useId() });
  return (
    <Loaded query={checkpoint}>
      {(note) => (
        <Verifying file="audit.ndjson">
          <DownloadLink href={provenUrl('/audit/export', { size: claimsOf(note).size })} />
          <SaveButton label="Download checkpoint" file="audit.ndjson.checkpoint" text={note} />
        </Verifying>
      )}
    </Loaded>
  );
}

const DownloadLink = ({ href }: { href: string }) => (
  <LinkButton native variant="primary" icon={Download} href={href}>
    Download entries
  </LinkButton>
);

export function Export({ filters }: { filters: EntryFilters }) {
  const [format, setFormat] = useState<keyof typeof FORMATS>('ndjson');
  const [chosen, setChosen] = useState(filters.team);
  const close = use(CloseContext);
  const teams = useAuditedTeams().map(slugOption);
  const mustChoose = !mayOnPlatform(useMe(), 'read_platform');
  const query = { ...filters, team: chosen || (mustChoose ? teams[0] : '') };
  const whole = !mustChoose && !Object.values(query).some(Boolean);
  return (
    <div className="stack">
      <RadioField label="Format" options={FORMATS} value={format} onChange={setFormat} />
      {mustChoose && (
        <SelectField label="Team" options={teams} value={query.team ?? ''} onChange={setChosen} />
      )}
      {whole && format === 'ndjson' ? (
        <Verifiable />
      ) : (
        <>
          <p className="muted">
            It holds {whole ? 'every entry' : 'the entries that match the filters'}, oldest first.
            Only the whole log in NDJSON can be verified.
          </p>
          <div className="row form-actions">
            <Button onClick={close}>Cancel</Button>
            <DownloadLink href={provenUrl('/audit/export', { ...query, format })} />
          </div>
        </>
      )}
    </div>
  );
}
