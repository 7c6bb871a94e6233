import { PROOF } from '../../../domain/sign-in/session.js';
import { PREFIX } from '../../client/client.js';
import { api, proof } from '../api.js';
import { toast } from '../ui/toast.js';

async function download(href: string) {
  await api.get('/me');
  const url = new URL(href);
  url.searchParams.set(PROOF.name, proof());
  Object.assign(document.createElement('a'), { href: url.href, download: '' }).click();
}

/** A link to the API is followed only while the session lasts, and never leaves the page. */
export function guardDownloads() {
  addEventListener('click', (event) => {
    const link = event.target instanceof Element ? event.target.closest('a') : null;
    if (!link?.href.startsWith(location.origin + PREFIX)) return;
    event.preventDefault();
    download(link.href).catch((error: Error) => toast(error.message, 'bad'));
  });
}
