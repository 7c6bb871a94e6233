import { cliOf } from '../../support/cli.js';
import { audit, button } from '../../support/console.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { addPerson } from '../../support/people.js';
import { dialog, row } from '../managing/steps.js';

export async function reasons(t, { ledger, consumer, pages }) {
  const { api } = ledger;
  const names = ['staying', 'waiting', 'refused', 'vanished', 'returned'];
  const files = await startFixture(t, { tools: names.map((name) => tool(name)) });
  await ledger.publish('files', files);
  await ledger.gateway('files', { name: 'All files', grants: [{ team: 'agents' }] });
  const servers = [{ slug: 'files', capabilities: ['staying', 'refused'] }];
  await consumer.api('POST', '/gateways', { slug: 'few', name: 'Few', team: 'agents', servers });

  await t.test('each missing tool has its own reason, and who can mend it', async (t) => {
    const reworded = (name) => tool(name, { description: 'Reworded.' });
    files.tools = [tool('staying'), reworded('waiting'), reworded('refused')];
    await ledger.refresh('files');
    files.tools.push(tool('returned'), tool('fresh'), tool('unwanted'));
    await ledger.refresh('files');
    for (const { kind, name, fingerprint } of await ledger.list('/servers/files/changes')) {
      if (!['refused', 'unwanted'].includes(name)) continue;
      const note = `No ${name} tools`;
      await api('POST', '/servers/files/rejections', { kind, name, fingerprint, note });
    }

    const causes = async (reader) =>
      (await reader.api('GET', '/gateways/files')).serving[0].capabilities.map(
        ({ name, unavailable: why }) => [name, why?.reason, why?.cause, why?.note].join(' ').trim(),
      );
    t.strictSame(await causes(ledger), [
      'fresh not_approved new_waiting',
      'refused changed change_rejected No refused tools',
      'returned not_approved returned',
      'staying',
      'unwanted not_approved new_rejected No unwanted tools',
      'vanished gone gone',
      'waiting changed change_waiting',
    ]);
    t.strictSame(
      await causes(consumer),
      [
        'refused changed change_rejected',
        'returned not_approved returned',
        'staying',
        'vanished gone gone',
        'waiting changed change_waiting',
      ],
      'an outsider reads no note, and no name that was never approved',
    );
    t.match(
      (await cliOf(ledger)('gateways show files')).stdout,
      'files: Change rejected ("No refused tools"). The team tools can undo or correct the change.',
    );

    await pages.admin.goto('/gateways/files');
    await pages.admin.getByText('The reviewer’s note: No refused tools').waitFor();
    await audit(t, pages.admin);
    await pages.consumer.goto('/gateways/files');
    await row(pages.consumer, '1 of 5').waitFor();
    await row(pages.consumer, /vanished.*No longer listed/).waitFor();
    await row(pages.consumer, /returned.*Came back, and needs approval again/).waitFor();
    await pages.consumer.getByText('Change rejected (refused). The team tools can undo').waitFor();
    await pages.consumer.goto('/gateways/few');
    await row(pages.consumer, /2 of 4, by name.*1 of 2/).waitFor();
  });

  await t.test('a server that is rejected, withdrawn or waiting says which', async (t) => {
    for (const { act, body, said } of [
      { act: 'reject', body: { note: 'Too broad' }, said: 'Server rejected' },
      { act: 'withdraw', said: 'Server withdrawn' },
      { act: 'publish', said: 'Server waits for review' },
    ]) {
      await api('POST', `/servers/files/${act}`, body);
      await row(pages.consumer, new RegExp(`by name.*${said}`)).waitFor();
      const { unavailable } = (await api('GET', '/gateways/few')).serving[0];
      t.strictSame([unavailable.reason, unavailable.note], ['not_published', body?.note]);
    }
  });

  await t.test('deleting a server says beforehand which gateways lose it', async (t) => {
    const page = pages.maker;
    await ledger.gateway('own', { name: 'Our own', team: 'tools', servers: [{ slug: 'files' }] });
    await page.goto('/servers/files/settings');
    await button(page, 'Delete server').click();
    await dialog(page).getByText('3 gateways will lose it').waitFor();
    const said = await dialog(page).innerText();
    t.match(said, /Our own \(own\), of tools: the whole server\s+2 gateways of other teams/);
    t.notMatch(said, /Few|All files/);
    const asked = await cliOf(ledger)('servers delete files', { tty: true, stdin: 'n\n' });
    t.match(asked.stderr, 'These gateways will lose it: few, files, own.');
  });

  await t.test('a server that is served but fails is marked on its gateways', async (t) => {
    const flaky = await startFixture(t, { tools: [tool('ask')] });
    await ledger.publish('flaky', flaky);
    await ledger.gateway('flaky', { grants: [{ team: 'agents' }] });
    await flaky.close();
    await api('POST', '/servers/flaky/checks');
    await pages.consumer.goto('/gateways/flaky');
    await row(pages.consumer, /1 of 1.*Failing/).waitFor();
    await pages.consumer.getByText('An editor of the team tools can mend').waitFor();
    t.match((await cliOf(consumer)('gateways show flaky')).stdout, /yes, but: Failing/);
  });

  await t.test('a grant that lets nobody in is marked, and a lost one is not shown', async (t) => {
    const away = await addPerson(ledger, { name: 'Absent person' });
    await api('POST', '/teams', { slug: 'idle', name: 'Idle' });
    const grants = [{ team: 'idle' }, { person: away.id }];
    await pages.consumer.getByText('May use it').waitFor();
    await api('PATCH', '/gateways/flaky', { grants });
    await pages.consumer.getByText('May use it').waitFor({ state: 'detached' });
    await api('POST', '/teams/idle/archive');
    await api('POST', `/people/${away.id}/suspend`);
    await pages.admin.goto('/gateways/flaky');
    await pages.admin.locator('.chip', { hasText: /idle.*archived/i }).waitFor();
    await pages.admin.locator('.chip', { hasText: /Absent person.*suspended/i }).waitFor();
    t.match((await cliOf(ledger)('gateways show flaky')).stdout, 'idle (archived)');
  });
}
