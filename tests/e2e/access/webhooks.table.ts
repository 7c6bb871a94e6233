import { TEAM } from '../../support/ledger.js';
import { from, hiddenFromAllBut, inTeam, only, PLATFORM, signedIn } from './rows.js';

const webhook = ({ fixture }) => ({ name: 'hook', url: fixture.url, enabled: false });

export async function setUp(world) {
  const { ledger, ids } = world;
  ids.webhooks = (await ledger.api('POST', `/teams/${TEAM}/webhooks`, webhook(world))).id;
  ids.deliveries = 'msg_1';
  ids.platformWebhook = (await ledger.api('POST', '/webhooks', webhook(world))).id;
}

const readers = inTeam(from('admin'), PLATFORM);
const managers = inTeam(from('admin'), 'platformAdmin');
const ofPlatform = ({ ids }) => ({ path: `/webhooks/${ids.platformWebhook}` });

export const rows = {
  'POST /webhooks': only('platformAdmin'),
  'POST /teams/{team}/webhooks': managers,
  'GET /webhooks': signedIn,
  'GET /webhooks/{id}': readers,
  'GET /webhooks/{id} #platform': { ...hiddenFromAllBut(PLATFORM), send: ofPlatform },
  'PATCH /webhooks/{id}': managers,
  'PATCH /webhooks/{id} #platform': {
    ...only('platformAdmin'),
    hidden: [...from('member'), 'outsider'],
    send: ofPlatform,
  },
  'DELETE /webhooks/{id}': managers,
  'POST /webhooks/{id}/rotate-secret': managers,
  'POST /webhooks/{id}/test': managers,
  'GET /webhooks/{id}/deliveries': readers,
  'POST /webhooks/{id}/deliveries/{delivery}/retry': managers,
};
