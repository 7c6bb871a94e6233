import { Suspense, useEffect } from 'react';
import { Route, Switch, useLocation } from 'wouter';
import { MeContext } from '../api/me.js';
import { isSignedOut, signInUrl, useApi } from '../api/queries.js';
import type { Me } from '../api/types.js';
import { Notice } from '../ui/notice.js';
import { ErrorState, Loading, NotFound } from '../ui/states.js';
import { Toasts } from '../ui/toast.js';
import { ErrorBoundary } from './error-boundary.js';
import { Home } from './home.js';
import { Navigation } from './navigation.js';
import { SECTIONS } from './sections.js';
import './shell.css';

function Screens() {
  const [location] = useLocation();
  useEffect(() => {
    scrollTo(0, 0);
  }, [location]);
  return (
    <ErrorBoundary key={location.split('/')[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Home} />
          {SECTIONS.map(({ path, Screen }) => (
            <Route key={path} path={`${path}/*?`}>
              <Screen />
            </Route>
          ))}
          <NotFound />
        </Switch>
      </Suspense>
    </ErrorBoundary>
  );
}

export function App() {
  const me = useApi<Me>('/me');
  if (me.data === undefined) {
    const failed = me.error && !isSignedOut(me.error);
    return <main className="alone">{failed ? <ErrorState query={me} /> : <Loading />}</main>;
  }
  return (
    <MeContext value={me.data}>
      <a className="skip-link" href="#main">
        Skip to the content
      </a>
      <div className="shell">
        <Navigation />
        <main id="main" tabIndex={-1}>
          {isSignedOut(me.error) && (
            <Notice tone="warn" title="Your session has ended">
              <a href={signInUrl()} target="_blank" rel="noreferrer">
                Sign in again in a new tab
              </a>
              , and carry on here.
            </Notice>
          )}
          <Screens />
        </main>
      </div>
      <Toasts />
    </MeContext>
  );
}
