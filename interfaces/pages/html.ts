import { hash } from 'node:crypto';
import type { FastifyReply } from 'fastify';
import { PROOF } from '../../domain/sign-in/session.js';

/** Markup that is safe to send. Only `html` makes one. */
class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

type Part = Html | string | number | false | undefined | readonly Part[];

/** Controls and direction overrides could make a name read as something else. */
const HIDDEN = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

function render(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (typeof part === 'object') return part.map(render).join('');
  if (part === false || part === undefined) return '';
  return String(part)
    .replace(HIDDEN, '\uFFFD')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose values stay text, in elements and in quoted attributes. */
export const html = (strings: TemplateStringsArray, ...parts: Part[]) =>
  new Html(strings.map((string, index) => string + render(parts[index])).join(''));

const STYLE = `
:root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--text:#171a21;--muted:#565e6c;
--line:#d8dce3;--accent:#2451d6;--on-accent:#fff;--warn:#fff6df;--warn-line:#b98700}
@media(prefers-color-scheme:dark){:root{--page:#0f1116;--card:#181b22;--text:#e8eaef;
--muted:#a2aab8;--line:#313744;--accent:#8aa9ff;--on-accent:#0f1116;--warn:#2d2611}}
*{box-sizing:border-box}
body{margin:0;padding:10vh 1rem 2rem;background:var(--page);color:var(--text);
font:1rem/1.55 system-ui,sans-serif;overflow-wrap:anywhere}
header,main{max-width:32rem;margin:0 auto}
header{padding:0 .25rem .75rem;font-weight:650;color:var(--muted)}
main{padding:2rem;background:var(--card);border:1px solid var(--line);border-radius:.75rem}
main>:last-child{margin-bottom:0}
h1{margin:0 0 1rem;font-size:1.4rem;line-height:1.3}
a{color:var(--accent)}
code{font:.9em ui-monospace,monospace}
dl{display:grid;grid-template-columns:max-content 1fr;gap:.5rem 1.25rem;padding:1rem 0;
border-block:1px solid var(--line)}
dt,.muted{color:var(--muted)}dd{margin:0}.muted{font-size:.9rem}
.warning{padding:.75rem 1rem;background:var(--warn);border-left:3px solid var(--warn-line)}
.actions{display:flex;flex-wrap:wrap;gap:.75rem;margin-top:1.5rem}
button,.button{padding:.6rem 1.25rem;border:1px solid var(--accent);border-radius:.5rem;
background:var(--accent);color:var(--on-accent);font:inherit;font-weight:600;cursor:pointer;
text-decoration:none}
label{display:block;margin-bottom:.35rem;font-weight:600}
input,select{width:100%;padding:.6rem .75rem;border:1px solid var(--muted);border-radius:.5rem;
background:var(--card);color:inherit;font:inherit}
summary{cursor:pointer;color:var(--muted)}details{margin-top:1.5rem}details form{margin-top:1rem}
@media(max-width:30rem){body{padding-top:2rem}main{padding:1.25rem}
dl{grid-template-columns:1fr;gap:0}dd+dt{margin-top:.6rem}}
.secondary{background:none;border-color:var(--line);color:var(--text)}
.plain{padding:0;border:0;background:none;color:var(--accent);font-weight:400;
text-decoration:underline}
:focus-visible{outline:2px solid var(--accent);outline-offset:2px}`;

/** Every page's forms go to this site, and carry the session's proof. */
const SEND_PROOF = `addEventListener('formdata', ({ formData }) =>
  formData.set('${PROOF.name}', localStorage.getItem('${PROOF.name}')));`;

const allowed = (source: string) => `'sha256-${hash('sha256', source, 'base64')}'`;

const STYLE_ELEMENT = new Html(`<style>${STYLE}</style>`);
const POLICY = [
  "default-src 'none'",
  `style-src ${allowed(STYLE)}`,
  "base-uri 'none'",
  "frame-ancestors 'none'",
];

export interface Page {
  /** The page's title and its heading. */
  readonly title: string;
  /** The body may use the classes and elements that `STYLE` names. */
  readonly body: Html;
  readonly status?: number;
  /** The page's form is answered with a redirect to another site, which `form-action` would stop. */
  readonly formLeavesSite?: boolean;
  /** The page's own script. A constant, never made from input. */
  readonly script?: string;
}

export function sendPage(reply: FastifyReply, page: Page) {
  const { title, body, status = 200, formLeavesSite } = page;
  const script = SEND_PROOF + (page.script ?? '');
  const policy = [
    ...POLICY,
    ...(formLeavesSite ? [] : ["form-action 'self'"]),
    `script-src ${allowed(script)}`,
  ];
  const document = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="robots" content="noindex" />
        <title>${title} · mcp-ledger</title>
        ${STYLE_ELEMENT}
      </head>
      <body>
        <header>mcp-ledger</header>
        <main>
          <h1>${title}</h1>
          ${body}
        </main>
        ${new Html(`<script>${script}</script>`)}
      </body>
    </html>`;
  return reply
    .status(status)
    .type('text/html; charset=utf-8')
    .header('content-security-policy', policy.join('; '))
    .send(document.markup);
}
