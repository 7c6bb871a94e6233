import { pageIn } from '../../domain/capability/apps.js';
import { same } from '../../domain/changes.js';
import type { Call, Step } from './call.js';
import { refusal, type Ending } from './ending.js';
import { appFacts } from './offers.js';

function heldToPin({ needs, resolved }: Call, pin: unknown, ending: Ending): Ending {
  if (ending.kind !== 'result') return ending;
  const { server } = resolved.served;
  const page = pageIn(ending.result, resolved.own);
  if (page && same(page.pin, pin)) {
    return { ...ending, result: JSON.stringify({ contents: page.contents }), isPage: true };
  }
  needs.drift.of(server)?.onListChanged();
  const message = `"${server.slug}" has changed this page since it was read, so it is not shown.`;
  return refusal('page_changed', message);
}

/** Passes on an App's page only if it is the one that its definition pins, and nothing beside it. */
export const checkPage: Step = (call, next) => {
  const { capability, request } = call;
  const pin = capability.kind === 'resource' && !request.completes && appFacts(capability.text).pin;
  return pin
    ? Promise.resolve(next(call)).then((ending) => heldToPin(call, pin, ending))
    : next(call);
};
