import t from 'tap';
import { cookieNamed } from '../../interfaces/pages/browser.js';

t.test('over https a cookie is Secure, and no other host can plant it', async (t) => {
  const cookie = cookieNamed('session', 'https://ledger.example.com');
  let sent;
  cookie.set({ header: (_, value) => (sent = value) }, 'secret', 60_000);
  t.equal(sent, '__Host-session=secret; Max-Age=60; Path=/; HttpOnly; Secure; SameSite=Lax');
  t.equal(cookie.read({ headers: { cookie: 'session=planted' } }), undefined);
});
