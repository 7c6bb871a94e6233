import { createStore, useStore } from '../store.js';
import { TONE_ICONS, type Tone } from './notice.js';
import { Text } from './text.js';

const SHOWN_MS = { usual: 4000, bad: 10_000 };
const MOST_SHOWN = 3;

const shown = createStore<readonly { id: number; message: string; tone: Tone }[]>([]);
let lastId = 0;

export function toast(message: string, tone: Tone = 'info') {
  const id = ++lastId;
  shown.set([...shown.get(), { id, message, tone }].slice(-MOST_SHOWN));
  const lasts = tone === 'bad' ? SHOWN_MS.bad : SHOWN_MS.usual;
  setTimeout(() => shown.set(shown.get().filter((each) => each.id !== id)), lasts);
}

export function Toasts() {
  const toasts = useStore(shown);
  return (
    <div className="toasts" role="log" aria-live="polite">
      {toasts.map(({ id, message, tone }) => {
        const Icon = TONE_ICONS[tone];
        return (
          <div key={id} className="toast" data-tone={tone}>
            <Icon />
            <Text>{message}</Text>
          </div>
        );
      })}
    </div>
  );
}
