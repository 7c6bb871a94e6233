// A process that passes bytes on and parses nothing. `/signed` also makes an ES256 signature for
// each call, and `/handshake` a handshake as well: the least that a gateway of each era must do.
import { generateKeyPairSync, sign } from 'node:crypto';
import { createServer } from 'node:http';
import { Pool } from 'undici';

const INITIALIZE = '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}';
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
const JSON_TYPE = { 'content-type': 'application/json' };

const pool = new Pool(process.env.UPSTREAM);
const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });

function post(body, headers, done) {
  const chunks = [];
  pool.dispatch(
    { path: '/mcp', method: 'POST', headers, body },
    {
      onRequestStart() {},
      onResponseStart() {},
      onResponseData: (_, chunk) => void chunks.push(chunk),
      onResponseEnd: () => done(Buffer.concat(chunks)),
      onResponseError(_, error) {
        throw error;
      },
    },
  );
}

function forward(path, body, done) {
  if (path === '/mcp') return post(body, JSON_TYPE, done);
  const headers = { ...JSON_TYPE, signature: sign('sha256', body, privateKey).toString('base64') };
  const call = () => post(body, headers, done);
  if (path === '/signed') return call();
  post(INITIALIZE, headers, () => post(INITIALIZED, headers, call));
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () =>
    forward(request.url, Buffer.concat(chunks), (answer) =>
      response.writeHead(200, { ...JSON_TYPE, 'content-length': answer.length }).end(answer),
    ),
  );
}).listen(Number(process.env.PORT), '127.0.0.1');
