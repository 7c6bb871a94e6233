// The command line of @modelcontextprotocol/conformance, on any Node that the product supports.
import { register } from 'node:module';

register('./fs-hook.js', import.meta.url);
await import('@modelcontextprotocol/conformance/dist/index.js');
