// What a request to the API holds. Nothing unknown is let through.
import type { Context } from 'hono';
import * as v from 'valibot';
import { Name, Namespace } from '../request/fields.ts';
import { parseOr } from '../request/problem.ts';
import type { Env } from '../request/visit.ts';

export function queryOf<Entries extends v.ObjectEntries>(c: Context<Env>, entries: Entries) {
  return parseOr('invalid-query', v.strictObject(entries), c.var.visit.query);
}

export async function bodyOf<Body>(c: Context<Env>, schema: v.GenericSchema<unknown, Body>): Promise<Body> {
  const json = parseOr(
    'invalid-body',
    v.pipe(v.string(), v.parseJson(undefined, 'must be JSON')),
    (await c.req.text()) || '{}',
  );
  return parseOr('invalid-body', schema, json);
}

export function snapshotIn(c: Context<Env>): { namespace: string; name: string } {
  return parseOr('invalid-path', v.object({ namespace: Namespace, name: Name }), c.req.param());
}
