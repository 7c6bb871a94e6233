import { useApi } from '../api.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

/** The gateways that would lose a server. */
export const SelectingGateways = ({ slug }: { slug: string }) => (
  <Loaded query={useApi('/servers/{slug}/gateways', { slug })}>
    {({ gateways, others = 0 }) =>
      gateways.length + others === 0 ? (
        <p className="muted">No gateway selects it.</p>
      ) : (
        <Notice tone="warn" title={`${plural(gateways.length + others, 'gateway')} will lose it`}>
          <ul>
            {gateways.map(({ id, slug, name, team, named }) => (
              <li key={id}>
                <Text>{name}</Text> ({slug}), of {team ?? 'the platform'}:{' '}
                {named === undefined ? 'the whole server' : capabilityCount(named)}
              </li>
            ))}
            {others > 0 && <li>{plural(others, 'gateway')} of other teams or of the platform</li>}
          </ul>
        </Notice>
      )
    }
  </Loaded>
);
