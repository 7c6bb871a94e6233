import { Braces, FileText, MessageSquareText, Wrench, type LucideIcon } from 'lucide-react';
import type { CapabilityKind } from '../api.js';
import { Badge } from './badge.js';
import { Text } from './text.js';

export const KINDS: Record<CapabilityKind, { one: string; many: string; icon: LucideIcon }> = {
  tool: { one: 'Tool', many: 'Tools', icon: Wrench },
  prompt: { one: 'Prompt', many: 'Prompts', icon: MessageSquareText },
  resource: { one: 'Resource', many: 'Resources', icon: FileText },
  resource_template: { one: 'Resource template', many: 'Templates', icon: Braces },
};

export interface CapabilityRef {
  readonly kind: CapabilityKind;
  readonly name: string;
}

export const keyOf = ({ kind, name }: CapabilityRef) => `${kind}:${name}`;

export function CapabilityName({ kind, name }: CapabilityRef) {
  const { one, icon: Icon } = KINDS[kind];
  return (
    <span className="capability-name">
      <Icon role="img" aria-label={one} />
      <Text mono>{name}</Text>
    </span>
  );
}

/** A field of a definition, which may have any shape at all. */
export const fieldOf = (value: unknown, name: string): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, name)
    ? (value as Record<string, unknown>)[name]
    : undefined;

export function descriptionOf(definition: unknown) {
  const description = fieldOf(definition, 'description');
  return typeof description === 'string' ? description : '';
}

const HINTS = {
  readOnlyHint: 'Read-only',
  destructiveHint: 'Destructive',
  idempotentHint: 'Idempotent',
  openWorldHint: 'Open world',
};

/** What the server declares. No decision rests on it. */
export const Hints = ({ definition }: { definition: unknown }) =>
  Object.entries(HINTS)
    .filter(([hint]) => fieldOf(fieldOf(definition, 'annotations'), hint) === true)
    .map(([hint, label]) => (
      <Badge
        key={hint}
        tone={hint === 'destructiveHint' ? 'warn' : 'neutral'}
        title="The server says so. Nothing checks it."
      >
        {label}
      </Badge>
    ));
