import { events } from './events.js';
import { json } from './json.js';
import { schema } from './schema.js';
import { templates } from './templates.js';

export const TARGETS = { json, templates, schema, events };
