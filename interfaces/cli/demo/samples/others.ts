import { text, tool, type Release } from './release.js';

const service = text('The name of the service.');

export const DEPLOYS: Release = {
  tools: [
    tool('list_releases', 'reads', "List a service's releases, newest first.", { service }),
    tool('get_status', 'reads', 'Say which release of a service is live.', { service }),
    tool('roll_back', 'destroys', 'Put the previous release of a service back.', { service }),
  ],
  answers: { list_releases: '2.4.1, 2.4.0, 2.3.7', get_status: '2.4.1 is live' },
};

const invoice = text('The number of the invoice.');

export const BILLING: Release = {
  tools: [
    tool('get_invoice', 'reads', 'Get an invoice with its lines and payments.', { invoice }),
    tool('refund_invoice', 'destroys', 'Refund an invoice, in whole or in part.', {
      invoice,
      cents: { type: 'integer', minimum: 1, description: 'How much to refund.' },
    }),
  ],
  answers: { get_invoice: 'Invoice 2207: 120.00 EUR, paid' },
};
