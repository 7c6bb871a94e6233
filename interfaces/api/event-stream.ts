import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';

/** One server-sent event. A negative `id` is left out. */
export const message = (event: string, data: unknown, id = -1) =>
  `event: ${event}\n${id < 0 ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

export const sendEvents = (reply: FastifyReply, events: Readable) =>
  reply.type('text/event-stream; charset=utf-8').header('x-accel-buffering', 'no').send(events);
