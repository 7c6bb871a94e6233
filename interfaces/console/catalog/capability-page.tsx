import { Link2, Plus, SearchX } from 'lucide-react';
import { Link } from 'wouter';
import {
  hasStatus,
  path,
  useApi,
  withQuery,
  type CapabilityKind,
  type CatalogDetail,
} from '../api.js';
import { Definition } from '../diff/tree.js';
import { OwnerBadge } from '../gateways/owner.js';
import { TroubleNotice } from '../servers/trouble.js';
import { Badge, Status } from '../ui/badge.js';
import { Button, LinkButton } from '../ui/button.js';
import { Hints, KINDS, titleOf } from '../ui/capability.js';
import { copy, Copyable, Fingerprint } from '../ui/code.js';
import { useParams } from '../ui/filters.js';
import { Card, Facts, PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle, Text } from '../ui/text.js';
import { lastSearch } from './catalog.js';

const GATEWAY_COLUMNS: Column<CatalogDetail['gateways'][number]>[] = [
  {
    header: 'Gateway',
    cell: ({ slug, name }) => <RowTitle href={path`/gateways/${slug}`} name={name} code={slug} />,
  },
  { header: 'Owner', secondary: true, cell: ({ team }) => <OwnerBadge team={team} /> },
  {
    header: 'Address',
    secondary: true,
    cell: ({ url }) => <Copyable text={url} label="address" />,
  },
  {
    header: 'Your access',
    end: true,
    cell: ({ slug, mayUse }) =>
      mayUse ? (
        <LinkButton href={path`/gateways/${slug}/connect`}>Connect</LinkButton>
      ) : (
        <Status>You may not use it</Status>
      ),
  },
];

function Ask({ team, mayManage, people }: CatalogDetail['ask'][number]) {
  const deed = team
    ? `add it to a gateway of the team ${team}`
    : 'grant you a platform gateway that serves it, or add you to a team';
  const names = people.map(({ name, email }) => (email ? `${name} (${email})` : name)).join(', ');
  if (mayManage)
    return <p>You can {team ? deed : 'grant yourself a platform gateway that serves it'}.</p>;
  return (
    <p>
      {team ? 'An admin of your team' : 'A platform admin'} can {deed}
      {names && ': ask '}
      <Text>{names}</Text>.
    </p>
  );
}

function HowToGetIt({ ask }: Pick<CatalogDetail, 'ask'>) {
  const adding = ask.some(({ mayManage }) => mayManage) && (
    <LinkButton href="/gateways/-/new" icon={Plus}>
      New gateway
    </LinkButton>
  );
  return (
    <Card
      title="How to get access"
      description="You may use no gateway that serves it."
      actions={adding}
    >
      {ask.map((each) => (
        <Ask key={each.team ?? ''} {...each} />
      ))}
    </Card>
  );
}

const Named = ({ name, slug, href }: { name: string; slug: string; href: string | false }) => (
  <span className="row">
    {href ? (
      <Link href={href}>
        <Text>{name}</Text>
      </Link>
    ) : (
      <Text>{name}</Text>
    )}
    {name !== slug && <code className="muted">{slug}</code>}
  </span>
);

function Details({ detail }: { detail: CatalogDetail }) {
  const { server, serverName, team, kind, definition, trouble, gateways } = detail;
  const mayUse = gateways.some((gateway) => gateway.mayUse);
  const isCalled = kind !== 'instructions';
  const calledBy = KINDS[kind].calledBy === 'name' ? 'Name to call' : 'URI to read';
  const serverPage = team.mayRead ? path`/servers/${server}` : withQuery('/catalog', { server });
  return (
    <>
      {trouble && <TroubleNotice trouble={trouble} />}
      <Card>
        <Facts
          facts={{
            [calledBy]: isCalled && (
              <Copyable text={detail.listedAs} label={calledBy.toLowerCase()} />
            ),
            Use:
              !isCalled && 'Nothing calls them. A gateway gives them to each client that connects.',
            Server: <Named name={serverName} slug={server} href={serverPage} />,
            Team: <Named {...team} href={team.mayRead && path`/teams/${team.slug}`} />,
            'Your access': (
              <Status tone={mayUse ? 'good' : 'warn'}>
                {mayUse ? 'You may use it, through a gateway below' : 'You cannot use it yet'}
              </Status>
            ),
            Fingerprint: <Fingerprint value={detail.fingerprint} />,
          }}
        />
      </Card>
      {!mayUse && <HowToGetIt ask={detail.ask} />}
      <TableCard
        title="Gateways that serve it"
        description="Only those that you may see are listed."
        rows={gateways}
        columns={GATEWAY_COLUMNS}
        rowKey={({ slug }) => slug}
        empty={<p className="card-body muted">None that you may see.</p>}
      />
      <Card title="Definition" description="The approved text, which a model reads.">
        <Definition value={definition} />
      </Card>
    </>
  );
}

export function CapabilityPage({ server, kind }: { server: string; kind: string }) {
  const [{ name }] = useParams('name');
  const query = useApi('/catalog/capability', { server, kind: kind as CapabilityKind, name });
  const isAbsent = hasStatus(query.error, 404) || hasStatus(query.error, 400);
  const detail = isAbsent ? undefined : query.data;
  const badges = detail && (
    <>
      <Badge>{KINDS[detail.kind].one}</Badge>
      <Hints definition={detail.definition} />
    </>
  );
  const sharing = (
    <Button icon={Link2} onClick={() => void copy(location.href)}>
      Copy link
    </Button>
  );
  return (
    <>
      <PageHeader
        title={kind === 'instructions' ? `Instructions of ${server}` : name || server}
        crumbs={[{ href: `/catalog${lastSearch.get()}`, label: 'Catalog' }]}
        badges={badges}
        actions={detail && sharing}
      >
        {detail && <Text>{titleOf(detail.definition)}</Text>}
      </PageHeader>
      {isAbsent ? (
        <Empty card icon={SearchX} title="Not in the catalog">
          It may have been withdrawn, or have changed and be waiting for a review.
        </Empty>
      ) : (
        <Loaded query={query}>{(found) => <Details detail={found} />}</Loaded>
      )}
    </>
  );
}
