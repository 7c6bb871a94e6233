import { LEGACY, MODERN } from '../support/fixture-server.js';

/** The scenarios, or `scenario:check`, that must fail, by the revision that the client speaks. */
export const RULED_OUT = [
  {
    reason: 'Sampling, elicitation and roots are never relayed: their text has not been reviewed.',
    [LEGACY]: [
      'tools-call-sampling',
      'tools-call-elicitation',
      'elicitation-sep1034-defaults',
      'elicitation-sep1330-enums',
    ],
    [MODERN]: [
      'input-required-result-basic-elicitation',
      'input-required-result-basic-list-roots',
      'input-required-result-basic-sampling',
      'input-required-result-capability-check',
      'input-required-result-ignore-extra-params',
      'input-required-result-missing-input-response',
      'input-required-result-multi-round',
      'input-required-result-multiple-input-requests',
      'input-required-result-non-tool-request',
      'input-required-result-request-state',
      'input-required-result-result-type',
      'input-required-result-tampered-state',
      'server-stateless:sep-2575-server-rejects-undeclared-capability',
      'server-stateless:sep-2575-missing-capability-http-400',
    ],
  },
  {
    reason:
      'Only tools/call, prompts/get and resources/read reach a server, so no completion does.',
    [LEGACY]: ['completion-complete'],
    [MODERN]: ['completion-complete'],
  },
  {
    reason: 'Each call is a session of its own, so none can hold a log level or a subscription.',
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
