// node dist/tests/support/eventstore-stand-in-main.js [PORT]
// Prints the EVENTSTORE_URL of an empty stand-in once it listens.
import { startStandIn } from './eventstore-stand-in.js';

const standIn = await startStandIn({ port: Number(process.argv[2] ?? 0) });
console.log(standIn.url);
