// Give the repository the Secret's password, if only the previous one opens it. Both come from the environment.
import * as v from 'valibot';
import { Connection } from './connection.ts';

export const PasswordOrder = v.object({ op: v.literal('password'), repository: Connection });

/** The present password was seen to open the repository. */
export const PasswordResult = v.object({});

/** What kopia says if a change was cut off between its two writes. Neither password then opens the repository. */
export const HALF_CHANGED = 'unable to decrypt repository blobcfg blob';
