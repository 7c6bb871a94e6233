import { Check } from 'lucide-react';
import {
  mayOnPlatform,
  teamsWhere,
  useItems,
  useMe,
  type Gateway,
  type Server,
  type Team,
} from '../api.js';
import { AddForm } from '../servers/form/add-form.js';
import { capabilityCount } from '../ui/format.js';
import { PageHeader } from '../ui/page.js';
import { Loaded, NotFound } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ApprovalStep, ClientStep, GatewayStep, TeamStep } from './steps.js';
import './first-run.css';

/** Each step is done when what it makes exists, so the guide can be left and taken up again. */
function stepsOf(teams: readonly Team[], servers: readonly Server[], gateways: readonly Gateway[]) {
  const own = servers.filter((each) => teams.some(({ slug }) => slug === each.team));
  const gatewayOf = ({ id }: Server) =>
    gateways.find((each) => each.mayUse && each.servers.some(({ serverId }) => serverId === id));
  const approved = own.filter(({ status }) => status === 'published');
  const published = approved.find(gatewayOf) ?? approved[0];
  const server = published ?? own[0];
  const gateway = published && gatewayOf(published);
  const team = teams.find(({ slug }) => slug === server?.team) ?? teams[0];
  return [
    {
      title: 'Create a team',
      about: 'A team owns servers. You will be its owner.',
      done: team?.name,
      body: <TeamStep />,
    },
    {
      title: 'Add a server',
      about: 'Any remote MCP server. Each definition that it lists is read and fingerprinted.',
      done: server?.name,
      body: team && <AddForm team={team.slug} />,
    },
    {
      title: 'Approve what it lists',
      about: 'A model takes definitions as instructions, so somebody reads them first.',
      done: published && `Published, with ${capabilityCount(published.listed)}`,
      body: server && <ApprovalStep server={server} />,
    },
    {
      title: 'Create a gateway',
      about: 'One address for agents, which serves approved definitions and no others.',
      done: gateway?.url,
      body: published && <GatewayStep server={published} />,
    },
    {
      title: 'Connect a client',
      about: 'A key, and the configuration to paste into Claude, VS Code or Cursor.',
      body: gateway && <ClientStep gateway={gateway} />,
    },
  ];
}

function Steps({ steps }: { steps: ReturnType<typeof stepsOf> }) {
  const current = steps.findIndex(({ done }) => done === undefined);
  return (
    <ol className="steps plain-list">
      {steps.map(({ title, about, done, body }, index) => (
        <li key={title} aria-current={index === current ? 'step' : undefined}>
          <span className="step-mark" data-tone={done ? 'good' : 'neutral'}>
            {done ? <Check role="img" aria-label="Done" /> : index + 1}
          </span>
          <div className="stack">
            <div>
              <h2>{title}</h2>
              <p className="muted">
                <Text>{done ?? about}</Text>
              </p>
            </div>
            {index === current && body}
          </div>
        </li>
      ))}
    </ol>
  );
}

export default function FirstRun() {
  const me = useMe();
  const servers = useItems('/servers');
  const gateways = useItems('/gateways');
  if (!mayOnPlatform(me, 'manage_platform')) return <NotFound />;
  const teams = teamsWhere(me, 'publish_servers');
  return (
    <div className="stack narrow first-run">
      <PageHeader title="Get started">From nothing to a working gateway, in five steps.</PageHeader>
      <Loaded query={servers}>
        {(registered) => (
          <Loaded query={gateways}>
            {(made) => <Steps steps={stepsOf(teams, registered, made)} />}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}
