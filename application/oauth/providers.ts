import { randomUUID } from 'node:crypto';
import type { Asker } from '../../domain/access/access.js';
import { endpointProblem } from '../../domain/address/address-guard.js';
import {
  changeProvider,
  createProvider,
  providers,
  providerSecretOwner,
  removeProvider,
  type Provider,
  type ProviderSettings,
} from '../../domain/oauth/provider.js';
import { providerOf, termsOf } from '../../domain/oauth/terms.js';
import { existing, invalid, notFound } from '../../domain/refusal.js';
import type { Snapshot } from '../ports/snapshot.js';
import type { Services } from '../services.js';
import { asPlatformAdmin, useCase } from '../use-case.js';
import { withSecret } from '../with-secret.js';
import { signEveryoneOut } from './disconnect.js';

type Entered = Omit<ProviderSettings, 'secretId'> & { readonly clientSecret?: string | undefined };

export const serversUsing = ({ catalog }: Snapshot, { id }: Provider) =>
  Array.from(catalog.values(), ({ server }) => server).filter(
    (server) => providerOf(server)?.providerId === id,
  );

export function requireProvider({ access }: Asker, slug: string): Provider {
  return existing(access.providers.get(slug), 'provider');
}

function requireAllowed({ addressPolicy }: Services, input: Partial<Entered>) {
  for (const field of ['authorizationUrl', 'tokenUrl', 'revocationUrl'] as const) {
    const problem = input[field] && endpointProblem(new URL(input[field]), addressPolicy());
    if (problem) throw invalid(field, problem, 'address_not_allowed');
  }
  if (input.clientSecret && input.tokenMethod === 'none') {
    throw invalid('clientSecret', 'is never sent when tokenMethod is "none"');
  }
}

export const addProvider = useCase(
  asPlatformAdmin,
  async ({ services, asker }, slug: string, input: Entered): Promise<Provider> => {
    requireAllowed(services, input);
    const { clientSecret, ...entered } = input;
    const [id, secretId] = [randomUUID(), randomUUID()];
    const settings = { ...entered, secretId: clientSecret ? secretId : undefined };
    await withSecret(services.secrets, providerSecretOwner(id), secretId, clientSecret, () =>
      services.commands.execute(asker, providers, slug, (state) =>
        createProvider(state, { providerId: id, slug, settings }),
      ),
    );
    return { ...settings, id, slug };
  },
);

async function eraseSecret({ secrets }: Services, before?: Provider, after?: Provider) {
  if (before?.secretId === undefined || before.secretId === after?.secretId) return;
  await secrets.erase(providerSecretOwner(before.id), before.secretId);
}

/** Another client id, authorization URL or token URL signs everyone out of its servers. */
export const editProvider = useCase(
  asPlatformAdmin,
  async ({ services, asker }, slug: string, input: Partial<Entered>) => {
    const provider = requireProvider(asker, slug);
    requireAllowed(services, { tokenMethod: provider.tokenMethod, ...input });
    const { id } = provider;
    const { clientSecret, ...entered } = input;
    const secretId = randomUUID();
    const wanted = clientSecret ? { ...entered, secretId } : entered;
    const { before, state: after } = await withSecret(
      services.secrets,
      providerSecretOwner(id),
      secretId,
      clientSecret,
      () =>
        services.commands.execute(asker, providers, slug, (it) => changeProvider(it, id, wanted)),
    );
    if (!before || !after) throw notFound('provider');
    await Promise.all(
      serversUsing(services.snapshot.current(), provider).map(async (server) => {
        const [was, is] = [before, after].map((app) => termsOf(server, new Map([[slug, app]])));
        if (was?.binding !== is?.binding) await signEveryoneOut(services, was);
      }),
    );
    await eraseSecret(services, before, after);
    return after;
  },
);

export const deleteProvider = useCase(
  asPlatformAdmin,
  async ({ services, asker }, slug: string) => {
    const provider = requireProvider(asker, slug);
    const usedBy = serversUsing(await services.snapshot.sync(), provider).map((each) => each.slug);
    const { before } = await services.commands.execute(asker, providers, slug, (state) =>
      removeProvider(state, provider.id, usedBy.sort()),
    );
    await eraseSecret(services, before);
  },
);
