import type { diffPageSchema, editSchema, findingSchema } from '../../api/review/schemas.js';
import type { Answer } from '../api/client.js';

export type Edit = Answer<typeof editSchema>;
export type Finding = Answer<typeof findingSchema>;
export type Risk = Edit['risk'];
export type DiffPage = Answer<typeof diffPageSchema>;
export type Difference = DiffPage['items'][number];
