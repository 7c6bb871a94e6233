import { LogOut, Menu, Monitor, Moon, Sun, X } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import { api, useAction, useMe } from '../api.js';
import { IconButton } from '../ui/button.js';
import { useDiscarding } from '../ui/discard.js';
import { TextIn } from '../ui/text.js';
import logo from './logo.svg';
import { GROUPS, isOfferedTo } from './sections.js';

const THEMES = ['system', 'light', 'dark'] as const;
type Theme = (typeof THEMES)[number];

const KEY = 'mcp-ledger.theme';

export const storedTheme = () =>
  THEMES.find((theme) => theme === localStorage.getItem(KEY)) ?? 'system';

export function applyTheme(theme: Theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem(KEY, theme);
}

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  const next = THEMES[THEMES.indexOf(theme) + 1] ?? THEMES[0];
  function change() {
    applyTheme(next);
    setTheme(next);
  }
  const label = `Theme: ${theme}. Change to ${next}`;
  return <IconButton data-repeats icon={THEME_ICONS[theme]} label={label} onClick={change} />;
}

function Account() {
  const { name, email, platformRole } = useMe();
  const about = platformRole ? `Platform ${platformRole}` : email;
  const signOut = useAction(() => api.post('/sign-out'), {
    readOnly: true,
    onDone: () => location.assign('/sign-in'),
  });
  const { attempt, question } = useDiscarding(() => signOut.mutate());
  return (
    <div className="account">
      <div className="account-name">
        <TextIn as="strong" className="truncate" text={name} />
        {about !== name && <span className="truncate muted small">{about}</span>}
      </div>
      <ThemeButton />
      <IconButton icon={LogOut} label="Sign out" onClick={attempt} />
      {question}
    </div>
  );
}

export function Navigation() {
  const me = useMe();
  const [location] = useLocation();
  const [open, setOpen] = useState(false);
  const groups = Object.entries(GROUPS)
    .map(([group, all]) => [group, all.filter(isOfferedTo(me))] as const)
    .filter(([, offered]) => offered.length > 0);
  return (
    <header className="sidebar" data-open={open}>
      <div className="brand">
        <Link href="/">
          <img src={logo} alt="" width={22} height={22} />
          mcp-ledger
        </Link>
        <IconButton
          icon={open ? X : Menu}
          label="Menu"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      <nav className="stack" aria-label="Sections">
        {groups.map(([group, offered]) => (
          <div key={group} role="group" aria-label={group}>
            <span className="nav-group" aria-hidden>
              {group}
            </span>
            {offered.map(({ path, label, icon: Icon, Count }) => (
              <Link
                key={path}
                href={path}
                aria-current={`${location}/`.startsWith(`${path}/`) ? 'page' : undefined}
                onClick={() => setOpen(false)}
              >
                <Icon />
                {label}
                {Count && <Count />}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <Account />
    </header>
  );
}
