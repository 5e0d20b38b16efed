// Serve kopia's web UI until told to stop. It runs in a Deployment, so it never succeeds.
import * as v from 'valibot';
import { Connection } from './connection.ts';

/** The variables that hold the login. */
export const LOGIN_ENV = { username: 'KOPIUR_UI_USERNAME', password: 'KOPIUR_UI_PASSWORD' } as const;

export const ServeOrder = v.object({
  op: v.literal('serve'),
  repository: Connection,
  port: v.number(),
  /** Without a login it listens on loopback only, as kopia demands. */
  login: v.boolean(),
});

export const ServeResult = v.object({});
