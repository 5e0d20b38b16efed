import { Writable } from 'node:stream';

/** For what the CLI's functions would tell a terminal. */
export const UNHEARD = { stderr: new Writable({ write: (_chunk, _encoding, done) => done() }) };
