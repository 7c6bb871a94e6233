import {
  BookOpen,
  Compass,
  GitCompareArrows,
  KeyRound,
  ScrollText,
  Server,
  Settings,
  Users,
  Waypoints,
  type LucideIcon,
} from 'lucide-react';
import { lazy, type ComponentType } from 'react';
import { mayAnywhere, mayOnPlatform, type Me } from '../api.js';
import { InvitationCount } from '../me/invitation-count.js';
import { QueueCount } from '../review/queue.js';

export const GROUPS = ['Registry', 'Access', 'Platform'] as const;

interface Section {
  /** The section's screen is shown for this path and all below it, and routes those itself. */
  readonly path: string;
  readonly label: string;
  readonly icon: LucideIcon;
  readonly group: (typeof GROUPS)[number];
  /** Loaded when it is first opened. */
  readonly Screen: ComponentType;
  /** Whether the navigation lists it. By default it does. */
  readonly offered?: (me: Me) => boolean;
  /** Shown after the label. */
  readonly Count?: ComponentType;
}

export const SECTIONS: readonly Section[] = [
  {
    path: '/review',
    label: 'Review',
    icon: GitCompareArrows,
    group: 'Registry',
    Screen: lazy(() => import('../review/routes.js')),
    Count: QueueCount,
  },
  {
    path: '/servers',
    label: 'Servers',
    icon: Server,
    group: 'Registry',
    Screen: lazy(() => import('../servers/routes.js')),
  },
  {
    path: '/catalog',
    label: 'Catalog',
    icon: BookOpen,
    group: 'Registry',
    Screen: lazy(() => import('../catalog/catalog.js')),
  },
  {
    path: '/gateways',
    label: 'Gateways',
    icon: Waypoints,
    group: 'Registry',
    Screen: lazy(() => import('../gateways/routes.js')),
  },
  {
    path: '/teams',
    label: 'Teams',
    icon: Users,
    group: 'Access',
    Screen: lazy(() => import('../teams/routes.js')),
  },
  {
    path: '/me',
    label: 'My keys',
    icon: KeyRound,
    group: 'Access',
    Screen: lazy(() => import('../me/routes.js')),
    Count: InvitationCount,
  },
  {
    path: '/audit',
    label: 'Audit',
    icon: ScrollText,
    group: 'Platform',
    Screen: lazy(() => import('../audit/routes.js')),
    offered: (me) => mayAnywhere(me, 'read_audit'),
  },
  {
    path: '/admin',
    label: 'Admin',
    icon: Settings,
    group: 'Platform',
    Screen: lazy(() => import('../admin/routes.js')),
    offered: (me) => mayOnPlatform(me, 'read_platform'),
  },
  {
    path: '/start',
    label: 'Get started',
    icon: Compass,
    group: 'Platform',
    Screen: lazy(() => import('../start/first-run.js')),
    offered: (me) => mayOnPlatform(me, 'manage_platform'),
  },
];
