// The suite imports `fs.globSync`, which Node 20 lacks, for a command that is not run here.
const WITH_GLOB = `data:text/javascript,export * from 'node:fs'; export { default } from 'node:fs';
  export const globSync = undefined;`;

export function resolve(specifier, context, next) {
  const isSuite = context.parentURL?.includes('/@modelcontextprotocol/conformance/');
  return next(specifier === 'fs' && isSuite ? WITH_GLOB : specifier, context);
}
