import {
  Braces,
  ScrollText,
  FileText,
  MessageSquareText,
  Wrench,
  type LucideIcon,
} from 'lucide-react';
import {
  KINDS,
  type CapabilityKind,
  type CapabilityRef,
} from '../../../domain/capability/capability.js';
import { Badge } from './badge.js';
import { Text } from './text.js';

export { capabilityKey as keyOf } from '../../../domain/capability/capability.js';
export { KINDS, type CapabilityRef };

const ICONS: Record<CapabilityKind, LucideIcon> = {
  tool: Wrench,
  prompt: MessageSquareText,
  resource: FileText,
  resource_template: Braces,
  instructions: ScrollText,
};

export function CapabilityName({ kind, name }: CapabilityRef) {
  const Icon = ICONS[kind];
  return (
    <span className="capability-name">
      <Icon role="img" aria-label={KINDS[kind].one} />
      {kind === 'instructions' ? 'The server’s instructions' : <Text mono>{name}</Text>}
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

export function titleOf(definition: unknown) {
  const title =
    fieldOf(definition, 'title') ?? fieldOf(fieldOf(definition, 'annotations'), 'title');
  return typeof title === 'string' ? title : '';
}

const HINTS = {
  readOnlyHint: 'Read-only',
  destructiveHint: 'Destructive',
  idempotentHint: 'Idempotent',
  openWorldHint: 'Open world',
};

/** The hints that a server declares about a tool. No decision rests on them. */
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
