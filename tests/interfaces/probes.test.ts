import t from 'tap';
import { startLedger } from '../support/ledger.js';

await t.test('a monitor that sends HEAD is answered by the probe, not the console', async (t) => {
  const ledger = await startLedger(t);
  const head = async (path, accept) => {
    const answer = await fetch(ledger.url + path, { method: 'HEAD', headers: { accept } });
    return `${answer.status} ${answer.headers.get('content-type').split(';')[0]}`;
  };
  for (const accept of ['*/*', 'text/html']) {
    t.equal(await head('/healthz', accept), '200 application/json');
    t.equal(await head('/readyz', accept), '200 application/json');
  }
  t.capture(ledger.core.services.snapshot, 'isFresh', () => false);
  t.equal(await head('/readyz', 'text/html'), '503 application/json');
});
