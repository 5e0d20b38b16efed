// The yardstick for throughput: Hono parsing a JSON body and sending it back.
import { serve } from '@hono/node-server';
import { Hono } from 'hono';

const app = new Hono().post('/validate', async (c) => c.json(await c.req.json()));
serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT) });
