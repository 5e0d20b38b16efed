// Two repositories in one pod.
import type { Connection } from '@kopiur/shared/mover/connection';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { MoverError } from '../base/failure.ts';
import { halfOf } from './cache.ts';

type Role = 'source' | 'destination';

/** Each side gets a cache of its own, and the source is only ever read. */
export function side(role: Role, connection: Connection): Connection {
  return { ...connection, readOnly: connection.readOnly || role === 'source', cache: halfOf(connection.cache, role) };
}

/** Says which of the two could not be opened. Nested calls leave the inner one's answer alone. */
export async function naming<T>(role: Role, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof MoverError) || error.details.op !== CONNECT_STEP || error instanceof SideError) throw error;
    throw new SideError(role, error);
  }
}

export class SideError extends MoverError {
  readonly role: Role;

  constructor(role: Role, { errorClass, message, details }: MoverError) {
    super(errorClass, `The ${role} cannot be opened. ${message}`, details);
    this.role = role;
  }
}
