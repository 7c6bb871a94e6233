// This comes first, since the plan's schemas are made as their modules load.
import './without-eval.js';
import { useMemo, useState } from 'react';
import { makeVisible } from '../../../../domain/review/visible.js';
import { useAction } from '../../api.js';
import { Field, SelectField, TextField } from '../../ui/fields.js';
import { useSettled } from '../../ui/filters.js';
import { Card, PageHeader } from '../../ui/page.js';
import { useUnsaved } from '../../ui/unsaved.js';
import { useTeamOptions } from '../form/server-fields.js';
import { SERVERS_CRUMB } from '../server-list.js';
import { PlanView } from './plan-view.js';
import { planOf, textOf } from './plan.js';

const EXAMPLE = '{ "mcpServers": { "tickets": { "type": "http", "url": "https://…" } } }';

export default function ImportPage(props: { team: string }) {
  const teams = useTeamOptions();
  const [team, setTeam] = useState(props.team);
  const [pasted, setPasted] = useState('');
  const [prefix, setPrefix] = useState('');
  const [given, setGiven] = useState<ReadonlyMap<string, string>>(new Map());
  // A file's text is not shown, since it may hold secrets and be very long.
  const file = useAction(textOf, {
    readOnly: true,
    onError: () => undefined,
    onDone() {
      setPasted('');
      setGiven(new Map());
    },
  });
  const isPasted = pasted !== '';
  const text = useSettled(isPasted ? pasted : file.data);
  const [values, slugPrefix] = [useSettled(given), useSettled(prefix)];
  const { plan, problem, asked } = useMemo(
    () => planOf(text, values, slugPrefix),
    [text, values, slugPrefix],
  );
  // Once the plan has servers, its view knows whether any is left to add.
  useUnsaved(isPasted && !plan?.registrations.size);
  const isSettled = values === given && slugPrefix === prefix;
  return (
    <div className="stack narrow">
      <PageHeader title="Import servers" crumbs={SERVERS_CRUMB}>
        From the MCP configuration of Claude, VS Code, Cursor, Windsurf, Gemini or Codex, or from a
        server.json. The file is read in this browser, and nothing is saved until you say so.
      </PageHeader>
      <Card>
        <Field label="File" error={isPasted ? undefined : (file.error?.message ?? problem)}>
          {(wiring) => (
            <input
              {...wiring}
              className="file muted"
              type="file"
              onChange={({ target }) =>
                target.files?.[0] ? file.mutate(target.files[0]) : file.reset()
              }
            />
          )}
        </Field>
        <TextField
          label="Or paste it"
          mono
          rows={5}
          placeholder={EXAMPLE}
          value={pasted}
          onChange={setPasted}
          error={isPasted ? problem : undefined}
        />
        <div className="field-row">
          <SelectField label="Team" options={teams} value={team} onChange={setTeam} />
          <TextField label="Slug prefix" optional mono value={prefix} onChange={setPrefix} />
        </div>
      </Card>
      {asked.length > 0 && (
        <Card title="Variables" description="The file leaves these values to you.">
          {asked.map((name) => (
            <TextField
              key={name}
              label={makeVisible(name)}
              type="password"
              mono
              value={given.get(name) ?? ''}
              onChange={(value) => setGiven(new Map(given).set(name, value))}
            />
          ))}
        </Card>
      )}
      {plan && (
        <div className="stack" inert={!isSettled}>
          <PlanView plan={plan} team={team} />
        </div>
      )}
    </div>
  );
}
