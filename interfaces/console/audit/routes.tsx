import { mayAnywhere, useMe } from '../api.js';
import { CallList } from '../calls/call-list.js';
import { PageHeader } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Checkpoint } from './checkpoint.js';
import { Entries } from './entries.js';

export default function AuditRoutes() {
  const me = useMe();
  const calls = mayAnywhere(me, 'read_calls');
  if (!mayAnywhere(me, 'read_audit')) return <NotFound />;
  return (
    <>
      <PageHeader title="Audit">
        Who did what, in a log that can be proved to have only grown.
      </PageHeader>
      <Tabs
        label="Audit"
        tabs={[
          { href: '/audit', label: 'Entries', page: <Entries /> },
          calls && { href: '/audit/calls', label: 'Calls', page: <CallList /> },
          { href: '/audit/checkpoint', label: 'Checkpoint', page: <Checkpoint /> },
        ]}
      />
    </>
  );
}
