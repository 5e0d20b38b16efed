// Servers that a test starts, and waiting for things to come true.
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import getPort from 'get-port';
import { onPath } from './tools.ts';

export const LOOPBACK = '127.0.0.1';

export function freePort(host = LOOPBACK) {
  return getPort({ host });
}

export async function accepts(port, host = LOOPBACK) {
  const socket = connect(port, host);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Thrown from a check to end the wait at once, because what is awaited can no longer happen. */
export class Hopeless extends Error {}

/** Calls `check` until it returns something truthy, and returns that. A check that throws is tried again. */
export async function waitFor(what, check, { seconds = 300, everyMs = 250 } = {}) {
  const started = Date.now();
  for (;;) {
    let last = null;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      last = error;
    }
    const age = Date.now() - started;
    if (age > seconds * 1000) {
      throw new Error(`Gave up after ${seconds} s of waiting for ${what}${last ? `: ${last.message}` : '.'}`);
    }
    // Polling competes for the cores with what it waits for, so a long wait looks less often.
    await sleep(Math.min(everyMs + age / 10, 2000));
  }
}

/**
 * Starts a server that logs to `<folder>/<program>.log`. It gets none of the caller's environment but PATH. Nearly all
 * are Go programs, and collecting garbage less often saves a good part of their CPU time.
 */
export function startDaemon(program, args, { folder, env }) {
  const name = path.basename(program);
  const logFile = path.join(folder, `${name}.log`);
  // With a parent-death signal, the server ends even if the test is killed outright.
  const [file, ...prefix] = onPath('setpriv') ? ['setpriv', '--pdeathsig', 'KILL', program] : [program];
  let [child, ended, revive] = [null, false, false];
  async function run() {
    do {
      const log = openSync(logFile, 'a');
      child = execa(file, [...prefix, ...args], {
        stdio: ['ignore', log, log],
        env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, HOME: folder, GOGC: '300', ...env },
        extendEnv: false,
        reject: false,
      });
      closeSync(log);
      await child;
    } while (revive);
    ended = true;
  }
  const end = run();
  const assertRunning = () => {
    if (ended) throw new Hopeless(`${name} stopped:\n${readFileSync(logFile, 'utf8').slice(-3000)}`);
  };
  return {
    assertRunning,
    ready: (check) =>
      waitFor(`${name} to start`, () => {
        assertRunning();
        return check();
      }),
    /** From now on it is started again whenever it dies. */
    keepAlive() {
      revive = true;
    },
    stop(signal = 'SIGKILL') {
      revive = false;
      child.kill(signal);
      return end;
    },
  };
}
