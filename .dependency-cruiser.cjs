const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const only = (name, from, allowed) =>
  forbid(name, from, {
    path: '^(domain|application|infrastructure|projections|interfaces|tests)/',
    pathNot: allowed,
  });

/** The folder rules of docs/architecture.md. */
module.exports = {
  forbidden: [
    forbid('no-cycles', {}, { circular: true }),
    forbid('no-unresolved', {}, { couldNotResolve: true }),
    only('domain-stands-alone', { path: '^domain/' }, '^domain/'),
    forbid(
      'domain-does-no-io',
      { path: '^domain/' },
      { dependencyTypes: ['core'], pathNot: '^(node:)?crypto$' },
    ),
    forbid(
      'inner-folders-use-no-drivers',
      { path: '^(domain|application)/' },
      { path: 'node_modules/(postgres|undici|fastify|@eventstore|@electric-sql)/' },
    ),
    only('application-uses-domain', { path: '^application/' }, '^(application|domain)/'),
    only(
      'infrastructure-uses-ports',
      { path: '^infrastructure/' },
      '^(infrastructure|domain|application/ports)/',
    ),
    only(
      'projections-use-ports',
      { path: '^projections/' },
      '^(projections|domain|application/ports)/',
    ),
    only('only-the-root-wires', { path: '^interfaces/', pathNot: '^interfaces/root/' }, [
      '^(interfaces|application|domain)/',
      '^projections/[^/]+/[^/]*queries\\.ts$',
    ]),
    forbid(
      'interfaces-act-through-use-cases',
      { path: '^interfaces/', pathNot: '^interfaces/root/' },
      {
        path: [
          '^application/(command|ports/event-store)\\.ts$',
          '^domain/.*-decisions\\.ts$',
          '^domain/server/(publishing|refreshing|registering)\\.ts$',
        ],
      },
    ),
    forbid(
      'console-runs-only-the-domain',
      { path: '^interfaces/(console|client)/' },
      {
        path: '^(application|projections|interfaces)/',
        pathNot: '^interfaces/(console|client)/',
        dependencyTypesNot: ['type-only'],
      },
    ),
    forbid(
      'only-browsers-run-the-console',
      { pathNot: '^interfaces/console/' },
      { path: '^interfaces/console/' },
    ),
    forbid(
      'gateway-reads-only-its-snapshot',
      { path: '^(application|interfaces)/gateway/' },
      {
        reachable: true,
        path: [
          '^application/ports/event-store\\.ts$',
          '^application/command\\.ts$',
          '^projections/(?!approved-catalog/)',
        ],
      },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
