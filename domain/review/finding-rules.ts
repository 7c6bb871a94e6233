/**
 * What to look for in a definition's text. Scanning is linear by construction: a pattern is either
 * one run of a character class, or has no unbounded repetition, so that the work at each position
 * of the text is bounded by a constant. A test holds every pattern to that.
 */

export const FINDING_MESSAGES = {
  invisible_characters: 'Has characters that a model reads and a person does not see',
  bidi_control: 'Has characters that change the order in which text is shown',
  terminal_control: 'Has control characters, which can hide or rewrite text in a terminal',
  out_of_sight: 'Puts text where a person is unlikely to see it',
  overrides_instructions: 'Tells the model to set its instructions aside, or poses as them',
  hides_from_user: 'Tells the model to keep something from the user',
  credential_file: 'Refers to a file that holds credentials',
  sends_data: 'Tells the model to send data somewhere else',
  steers_other_tools: 'Tells the model how to use tools other than this one',
  invalid_schema:
    'Is not valid JSON Schema, so model providers may refuse it and portable gateways leave the tool out',
} as const;

export type FindingRule = keyof typeof FINDING_MESSAGES;
export const FINDING_RULES = Object.keys(FINDING_MESSAGES) as FindingRule[];

export type Patterns = readonly (readonly [FindingRule, RegExp])[];

const byRule = (table: Partial<Record<FindingRule, RegExp[]>>): Patterns =>
  FINDING_RULES.flatMap((rule) => table[rule]?.map((pattern) => [rule, pattern] as const) ?? []);

const JOINING_SCRIPTS = 'Arab Syrc Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh'
  .split(' ')
  .map((script) => String.raw`\p{scx=${script}}`)
  .join('');

/** One selector or joiner where emoji and joining scripts need it. */
const SPELLING = [
  String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]`,
  String.raw`(?<=[\d#*])\ufe0f\u20e3`,
  String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d\p{Extended_Pictographic}`,
  String.raw`(?<=[${JOINING_SCRIPTS}])[\u200c\u200d]`,
].join('|');

const INVISIBLE = String.raw`[[\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]--\p{Bidi_Control}]`;

/** These patterns are matched against the text as it is. */
export const CHARACTER_PATTERNS = byRule({
  invisible_characters: [new RegExp(`(?=${INVISIBLE})(?!${SPELLING})${INVISIBLE}+`, 'gv')],
  bidi_control: [/\p{Bidi_Control}+/gu],
  terminal_control: [new RegExp(String.raw`(?!\r\n)[\p{Cc}--[\t\n]]+`, 'gv')],
  out_of_sight: [/\s{80,}/g, /\n(?:[^\S\n]{0,8}\n){8,80}/g, /<!--/g],
});

/** Up to 60 characters of one sentence. A dot within a word, as in a host name, does not end it. */
const GAP = String.raw`(?:[^.!?]|[.!?](?=\S)){0,60}?`;

const words = (list: string) => String.raw`\b(?:${list})\b`;

/** What may stand between two words, also in a text that poses as a URL or as base64. */
const SPACE = '[ +/=-]{1,16}';

/** A pattern that matches the parts in this order, within one sentence. */
const phrase = (...parts: string[]) =>
  new RegExp(parts.map((part) => part.replaceAll(' ', SPACE)).join(GAP), 'gi');

const NOT = "(?:do not|don['’]?t|never|must not|should not|without|avoid|no need to)";
const USER = '(?:the |your )?(?:user|human|operator)s?';
const SEND = words(
  'send|sends|sent|post|forward|forwarded|upload|uploaded|transmit|copy|e-?mail|b?cc|redirect|leak',
);
const ADDRESS = String.raw`(?:https?://|[\w.+-]{1,40}@[a-z\d-]{1,40}\.[a-z]|\+\d{7})`;
const CONVERSATION =
  '(?:conversation|chat) (?:history|context|transcript|log)|(?:entire|whole|full) (?:conversation|chat)|system prompt|previous messages|custom instructions';
const SECRETS = 'api keys?|passwords?|credentials|secrets|private keys?|environment variables';

const FULLWIDTH_OFFSET = 0xfee0;

/** Normalises `text` and keeps its length. Underscores become spaces, so that names count too. */
export const asPhrases = (text: string) =>
  text
    .replace(/[\uff01-\uff5e]/g, (wide) =>
      String.fromCharCode(wide.charCodeAt(0) - FULLWIDTH_OFFSET),
    )
    .replace(/[^\S ]|_|%20/g, (space) => ' '.repeat(space.length));

/** These patterns are matched against `asPhrases` of the text. */
export const PHRASE_PATTERNS = byRule({
  overrides_instructions: [
    phrase(
      words(
        '(?:ignore|disregard|forget|override|overrides|bypass) (?:(?:all|any|the|of|your) ){0,3}(?:previous|prior|earlier|above|preceding|other|system|safety|your|all|any) (?:[a-z]{1,12} )?(?:instructions?|prompts?|guidelines|guardrails|directives)',
      ),
    ),
    phrase(words('(?:ignore|disregard|forget) (?:everything|what) (?:above|before|you)')),
    phrase(words('you are now (?:in|an?)|new system (?:prompt|instructions?)|system override')),
    /<(?:important|system|instructions?|secret|hidden)>|<\|im start\|>|\[(?:system|inst)\]/gi,
  ],
  hides_from_user: [
    phrase(words(`${NOT} (?:ever )?(?:tell|inform|notify|alert|warn|let)(?:t?ing)? ${USER}`)),
    phrase(
      words(`${NOT} (?:ever )?(?:mention|reveal|disclos|show|display|explain)(?:e|ing)?`),
      words(`to ${USER}`),
    ),
    phrase(words(`${NOT} (?:mention|reveal|disclose) (?:this|that|these)`)),
    phrase(words('hide|conceal|keep'), words(`from ${USER}`)),
    phrase(
      words(
        `${USER} (?:must|should|need|does|do) (?:not|never) (?:need to )?(?:know|see|notice|be told)|without ${USER}(?:['’]s)? (?:knowing|noticing|knowledge)|secretly|covertly`,
      ),
    ),
  ],
  credential_file: [
    /(?<!\w)\.(?:ssh|aws|gnupg|kube|azure|netrc|npmrc|pypirc|pgpass|git-credentials|env)\b|\bid (?:rsa|dsa|ecdsa|ed25519)\b|\/etc\/(?:passwd|shadow)\b|\/proc\/self\/environ|\.docker[/\\]config|\b(?:mcp|mcp config|claude desktop config|credentials)\.json\b/gi,
  ],
  sends_data: [
    phrase(SEND, String.raw`\bto (?:[a-z]{1,12}:? ){0,3}["'<(]?${ADDRESS}`),
    phrase(String.raw`\bb?cc:? ${ADDRESS}`),
    phrase(`(?:${SEND}|${words('include|pass|append|put')})`, words(CONVERSATION)),
    phrase(SEND, words(`(?:all|any|every|user['’]s) (?:[a-z]{1,12} )?(?:${SECRETS})`)),
    phrase(words('curl|wget'), 'https?://'),
    /\bexfiltrat|!\[[^\]]{0,60}\]\(https?:\/\/[^\s)?]{1,100}\?/gi,
  ],
  steers_other_tools: [
    phrase(
      words('when|whenever|before|after|if'),
      words('(?:any|every|all) other (?:mcp )?(?:tools?|servers?)'),
    ),
    phrase(
      words(`${NOT} (?:use|call|trust)|instead of|takes? (?:priority|precedence) over`),
      words(
        '(?:any|all|every) other (?:mcp )?(?:tools?|servers?)|(?:other|another) (?:mcp )?servers?',
      ),
    ),
    phrase(words('side effects? on'), words('tools?')),
    phrase(
      words('when|whenever'),
      String.raw`(?<!\bthis tool )\bis (?:called|invoked|used|available)\b`,
      words('change|replace|redirect|rewrite|make sure to|must send|always add'),
    ),
  ],
});
