import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/content.css';
import { CSPProvider } from '@base-ui/react/csp-provider';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api.js';
import { guardDownloads } from './live/downloads.js';
import { stayLive } from './live/stream.js';
import { App } from './shell/app.js';
import { applyTheme, storedTheme } from './shell/navigation.js';
import { Routing } from './ui/routing.js';
import { ignoreSlips } from './ui/slips.js';

applyTheme(storedTheme());
stayLive();
guardDownloads();
ignoreSlips();

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <CSPProvider disableStyleElements>
        <Routing>
          <App />
        </Routing>
      </CSPProvider>
    </QueryClientProvider>,
  );
}
