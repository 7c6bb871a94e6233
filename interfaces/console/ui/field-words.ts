import { capitalised } from './format.js';

/** The fields of the API whose names are not words already. */
const WORDS: Readonly<Record<string, string>> = {
  q: 'search',
  at: 'moment',
  from: 'start',
  to: 'end',
  auth: 'authentication',
  url: 'URL',
  id: 'ID',
};

/** A field's path in words: `auth.clientId` is "authentication client ID". */
export const fieldInWords = (field: string) =>
  field
    .split(/\.|(?=[A-Z])/)
    .map((word) => word.toLowerCase())
    .map((word) => (/^\d+$/.test(word) ? `no. ${Number(word) + 1}` : (WORDS[word] ?? word)))
    .join(' ');

export interface Fault {
  readonly field: string;
  readonly message: string;
}

/** A fault's message is a sentence, or in lower case the rest of one that its field begins. */
export function faultInWords({ field, message }: Fault) {
  if (field === '') return message;
  if (message === capitalised(message)) return `${message} (${fieldInWords(field)})`;
  return `The ${fieldInWords(field)} ${message.replace(/(?<!\.)$/, '.')}`;
}
