import type { catalogServerSchema, entrySchema } from '../../api/catalog/catalog-routes.js';
import type { Answer } from '../api/client.js';

export type CatalogEntry = Answer<typeof entrySchema>;
export type CatalogServer = Answer<typeof catalogServerSchema>;
