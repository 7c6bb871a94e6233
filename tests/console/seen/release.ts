import { startFixture } from '../../support/fixture-server.js';
import { eventually } from '../../support/eventually.js';

/** Waits until the second admin's replica has a server's latest revision, and gives that. */
export async function known({ ledger, second }, slug) {
  const { revision } = await ledger.api('GET', `/servers/${slug}`);
  const theirs = () => second.api('GET', `/servers/${slug}`).catch(() => undefined);
  await eventually('both admins know', async () => (await theirs())?.revision >= revision);
  return revision;
}

/** Publishes `slug` with `tools`, at `revision`. `list` has it list others. */
export async function published(t, admins, slug, tools) {
  const { ledger, second } = admins;
  const fixture = await startFixture(t, { tools });
  await ledger.publish(slug, fixture);
  return {
    revision: await known(admins, slug),
    async list(next) {
      fixture.tools = next;
      await ledger.refresh(slug);
      await known(admins, slug);
    },
    approved: async () =>
      (await second.list(`/servers/${slug}/capabilities`))
        .filter(({ status }) => status === 'approved')
        .map(({ name }) => name),
  };
}

export const card = (page, name) => page.getByRole('article', { name, exact: true });
export const named = (page) =>
  page.getByRole('dialog').locator('.covered .capability-name').allInnerTexts();
