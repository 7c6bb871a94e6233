import { startFixture, tool } from './fixture-server.js';

const uri = 'ui://board/page';

/**
 * A fixture with sessions, instructions and one App, whose contents are its `page`. It takes any
 * query, and notes that as each request's `query`.
 */
export async function startAppServer(t, ...tools) {
  const fixture = await startFixture(t, {
    sessions: true,
    instructions: 'Open the board first.',
    tools: [tool('show', { _meta: { ui: { resourceUri: uri } } }), ...tools],
    page: { text: '<p>Board</p>' },
    intercept(request) {
      [request.path, request.query] = request.path.split('?');
      const contents = [{ uri, mimeType: 'text/html;profile=mcp-app', ...fixture.page }];
      return request.method === 'resources/read' && request.reply({ contents });
    },
  });
  return fixture;
}
