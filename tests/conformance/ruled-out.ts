import { LEGACY, MODERN } from '../support/fixture-server.js';

/**
 * The scenarios, or `scenario:check`, that must fail, by the revision that the client speaks. An
 * entry with `server` holds only for a server of that revision.
 */
export const RULED_OUT = [
  {
    reason: 'Sampling and roots are never relayed: 2026-07-28 deprecates them.',
    [LEGACY]: ['tools-call-sampling'],
    [MODERN]: [
      'input-required-result-basic-list-roots',
      'input-required-result-basic-sampling',
      'input-required-result-capability-check',
      'input-required-result-multiple-input-requests',
    ],
  },
  {
    reason: 'These want the client told to declare sampling, which would not help it at a gateway.',
    [MODERN]: [
      'server-stateless:sep-2575-server-rejects-undeclared-capability',
      'server-stateless:sep-2575-missing-capability-http-400',
    ],
  },
  {
    reason:
      'This answers a question that has not been put. An earlier server takes answers only to its own requests, so the client is asked.',
    server: LEGACY,
    [MODERN]: ['input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params'],
  },
  {
    reason: 'Log messages and updates of a resource are not relayed, so neither is offered.',
    [LEGACY]: [
      'logging-set-level',
      'tools-call-with-logging',
      'resources-subscribe',
      'resources-unsubscribe',
    ],
  },
  {
    reason:
      "Tasks are an optional extension whose work outlives the call and its server's timeout.",
    [MODERN]: [
      'tasks-capability-negotiation',
      'tasks-dispatch-and-envelope',
      'tasks-lifecycle',
      'tasks-mrtr-composition',
      'tasks-mrtr-input',
      'tasks-request-headers',
      'tasks-request-state-removal',
      'tasks-required-task-error',
      'tasks-wire-fields',
    ],
  },
];
