// kopia, set up for one repository. Its config is written here and not by `repository connect`, which would cost a
// process, and which erases the cache when it fails.

import { readFile, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Connection } from '@kopiur/shared/mover/connection';
import { firstBytes } from '@kopiur/shared/text';
import * as v from 'valibot';
import { type Environment, pick } from '../base/environment.ts';
import { lastBytes } from '../base/excerpt.ts';
import { type FailureDetails, interrupted, MoverError } from '../base/failure.ts';
import { type Redact, redactor } from '../base/redact.ts';
import { type Exit, type Invocation, spawnKopia } from '../exec/process.ts';
import { type Cache, cachingConfig } from './cache.ts';
import { diagnose, lastError } from './classify.ts';
import type { Context } from './context.ts';
import { proxySecrets, readCredentials, readProxy } from './credentials.ts';
import { Passwords, wasRefused } from './passwords.ts';
import { NoProgress, patienceSeconds } from './patience.ts';
import { type Storage, storageOf } from './storage.ts';

const PASSED_ON = /^(PATH|TZ|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY|(https?|no)_proxy|GOMEMLIMIT|GOMAXPROCS|GOGC)$/;

/** kopia itself would wait for ever. This is for commands that move no user data. */
const DEFAULT_TIMEOUT_SECONDS = 2 * 3600;

/** The id is the salt of the password, so no other could have opened the repository. */
const FormatBlob = v.pipe(v.string(), v.parseJson(), v.object({ uniqueID: v.string() }));

export interface Command extends Pick<Invocation, 'args' | 'stdin' | 'stdout' | 'onMessage' | 'kill' | 'isExcused'> {
  /** For `failure.op`. Default: the first two arguments. */
  step?: string;
  /** `Infinity` leaves it to the pod's deadline. */
  timeoutSeconds?: number | undefined;
  /** It waits for a person or a reader, so being idle is no fault. */
  mayIdle?: boolean;
  /** Run it even after the mover was told to stop. */
  cleanup?: boolean;
  /** It must write nothing. Even a listing would: kopia compacts the manifests as it loads them. */
  readOnly?: boolean;
  env?: Environment;
  /** A second repository that the command reaches. Its workload identity is passed on, and its secrets are redacted. */
  peer?: Kopia;
}

export interface Setup {
  connection: Connection;
  context: Context;
  /** Private to this client. */
  folder: string;
  cache: Cache;
  /** kopia's `user@host`. It decides nothing but who may run maintenance. */
  clientIdentity?: string | undefined;
}

export class Kopia {
  readonly connection: Connection;
  readonly context: Context;
  readonly folder: string;
  readonly configPath: string;
  readonly storage: Storage;
  readonly redact: Redact;
  readonly passwords: Passwords;
  /** From the repository's Secrets. One kopia has one proxy, so a peer's counts only where this one has none. */
  readonly proxy: Environment;
  readonly #readOnlyConfigPath: string;
  /** kopia puts a copy there whenever it opens the repository, and fails if it cannot. */
  readonly #formatBlobPath: string;
  #env: Environment;

  private constructor({ connection, context, folder, cache }: Setup) {
    const credentials = readCredentials(connection, context.env);
    const { password, previousPassword = '', keys } = credentials;
    this.passwords = new Passwords(credentials);
    this.connection = connection;
    this.context = context;
    this.folder = folder;
    this.configPath = path.join(folder, 'repository.config');
    this.#readOnlyConfigPath = path.join(folder, 'read-only.config');
    this.#formatBlobPath = path.join(cache.folder, 'kopia.repository');
    const { backend, caBundle, uniqueId } = connection;
    this.storage = storageOf(backend, { keys, caBundle, folder, env: context.env, isKnown: Boolean(uniqueId) });
    this.proxy = readProxy(connection, context.env);
    this.redact = redactor([password, previousPassword, ...Object.values(keys), ...proxySecrets(this.proxy)]);
    this.#env = {
      ...pick(context.env, PASSED_ON),
      ...this.storage.ambient,
      HOME: folder,
      TMPDIR: folder,
      KOPIA_CONFIG_PATH: this.configPath,
      KOPIA_PASSWORD: password,
      KOPIA_PERSIST_CREDENTIALS_ON_CONNECT: 'false',
      KOPIA_CHECK_FOR_UPDATES: 'false',
      KOPIA_SEND_ERROR_NOTIFICATIONS: 'never',
    };
  }

  /** Writes the config and the key files. It does not reach the storage yet. */
  static async configure(setup: Setup): Promise<Kopia> {
    const kopia = new Kopia(setup);
    const config = configOf(kopia.storage, setup);
    const files = {
      ...kopia.storage.files,
      [kopia.configPath]: JSON.stringify(config),
      [kopia.#readOnlyConfigPath]: JSON.stringify({ ...config, readonly: true }),
    };
    await Promise.all(Object.entries(files).map(([file, text]) => writeFile(file, text, { mode: 0o600 })));
    return kopia;
  }

  /** Runs a command to its end, and leaves the exit status to the caller. Being stopped, or timing out, throws. */
  async attempt(given: Command): Promise<Exit> {
    const command = this.#echoed(given);
    const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, cleanup } = command;
    const op = stepOf(command);
    const stop = cleanup ? new AbortController().signal : this.context.signal;
    if (stop.aborted) throw interrupted(op);
    const end = new AbortController();
    const abort = (): void => end.abort();
    stop.addEventListener('abort', abort);
    const timer = Number.isFinite(timeoutSeconds) ? setTimeout(abort, timeoutSeconds * 1000) : undefined;
    const connections = [this.connection, command.peer?.connection ?? []].flat();
    const patience = command.mayIdle ? Number.POSITIVE_INFINITY : patienceSeconds({ step: op, cleanup }, connections);
    const tried = this.#env.KOPIA_PASSWORD;
    this.context.log.debug('running kopia', { step: op });
    try {
      const exit = await spawnKopia({
        ...command,
        env: {
          ...this.#env,
          ...(command.readOnly && { KOPIA_CONFIG_PATH: this.#readOnlyConfigPath }),
          ...command.peer?.proxy,
          ...this.proxy,
          ...command.peer?.storage.ambient,
          ...command.env,
        },
        signal: end.signal,
        patienceSeconds: patience,
      });
      // Several commands exit 0 on SIGTERM, so the status proves nothing here.
      if (stop.aborted) throw interrupted(op);
      if (exit.stalled) throw new NoProgress(patience, this.details(command, exit));
      if (end.signal.aborted) {
        const message = `kopia ${op} did not finish within ${Math.ceil(timeoutSeconds)} s.`;
        throw new MoverError('Interrupted', message, this.details(command, exit));
      }
      const other = wasRefused(exit) && command.env?.KOPIA_PASSWORD === undefined && this.passwords.swap(tried);
      if (!other) return exit;
      this.#env = { ...this.#env, KOPIA_PASSWORD: other };
      // The start of a stream is gone.
      if (typeof command.stdin === 'object') return exit;
      return await this.attempt({ ...command, env: { ...command.env, KOPIA_PASSWORD: other } });
    } finally {
      clearTimeout(timer);
      stop.removeEventListener('abort', abort);
    }
  }

  /** Runs a command that must succeed. */
  async run(command: Command): Promise<Exit> {
    const exit = await this.attempt(command);
    if (exit.code !== 0) throw this.failure(command, exit);
    return exit;
  }

  /** Runs a command that prints one JSON value. */
  async json<Output>(command: Command, schema: v.GenericSchema<unknown, Output>): Promise<Output> {
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), (await this.run(command)).stdout);
    if (parsed.success) return parsed.output;
    // The output is not quoted: that of `repository status` holds keys.
    const op = stepOf(command);
    const message = `The output of kopia ${op} was not understood at ${v.getDotPath(parsed.issues[0]) ?? 'its start'}.`;
    throw new MoverError('Unknown', message, { op });
  }

  /** Runs `open`, and tells the unique id of the repository that it opened, if kopia left a trace of that. */
  async identify<T>(open: () => Promise<T>): Promise<{ value: T; uniqueIDHex: string | undefined }> {
    const writtenAt = async (): Promise<unknown> => (await stat(this.#formatBlobPath).catch(() => undefined))?.ctimeMs;
    const before = await writtenAt();
    const value = await open();
    // A copy from an earlier run says nothing about the storage as it is now.
    const text = (await writtenAt()) === before ? '' : await readFile(this.#formatBlobPath, 'utf8').catch(() => '');
    const parsed = v.safeParse(FormatBlob, text);
    return {
      value,
      uniqueIDHex: parsed.success ? Buffer.from(parsed.output.uniqueID, 'base64').toString('hex') : undefined,
    };
  }

  /** Why a command failed. */
  failure(command: Command, exit: Exit): MoverError {
    const details = this.details(command, exit);
    if (exit.signal) {
      const message = `kopia was killed by ${exit.signal}. If memory ran out, raise the mover's resources.limits.memory.`;
      return new MoverError('Unknown', message, details);
    }
    const error = lastError(exit.messages);
    const { errorClass, advice } = diagnose(error);
    const lead = errorClass === 'PermissionDenied' ? permissionAdvice() : (advice ?? `kopia ${details.op} failed.`);
    return new MoverError(errorClass, `${lead} kopia said: ${firstBytes(this.#quote(command, error), 600)}`, details);
  }

  details(command: Command, exit: Exit): FailureDetails {
    const stderrTail = lastBytes(this.#quote(command, exit.messages.join('\n')), 2048);
    return { op: stepOf(command), exitCode: exit.code, stderrTail };
  }

  /** Lets `snapshot migrate` open this repository as its source, which takes no password from the environment. */
  async savePassword(): Promise<void> {
    const password = Buffer.from(this.#env.KOPIA_PASSWORD?.trim() ?? '').toString('base64');
    await writeFile(`${this.configPath}.kopia-password`, password, { mode: 0o600 });
  }

  /** Shows what kopia prints, if that is asked for. Lines that the command takes for itself, such as progress, stay out. */
  #echoed(command: Command): Command {
    const { echo } = this.context;
    if (!echo) return command;
    const onMessage = (line: string): boolean => {
      const isTaken = command.onMessage?.(line) ?? false;
      if (!isTaken) echo(`kopia: ${this.#quote(command, line)}`);
      return isTaken;
    };
    return { ...command, onMessage };
  }

  #quote({ peer }: Command, text: string): string {
    return this.redact(peer ? peer.redact(text) : text);
  }
}

export function permissionAdvice(): string {
  return (
    `Permission is denied to the mover, which runs as uid ${process.getuid?.()} and gid ${process.getgid?.()}. ` +
    "Set mover.securityContext.runAsUser to the files' owner, or mover.podSecurityContext.fsGroup to their group."
  );
}

function stepOf({ step, args }: Command): string {
  return step ?? args.slice(0, 2).join(' ');
}

function configOf({ type, config }: Storage, { connection, cache, clientIdentity }: Setup): object {
  const [username, hostname] = (clientIdentity ?? 'kopiur@mover').split('@');
  const { throttle } = connection;
  return {
    storage: { type, config },
    username,
    hostname,
    readonly: connection.readOnly,
    // A cached format blob would be trusted, and hide that the storage was emptied or holds another repository.
    formatBlobCacheDuration: -1,
    caching: cachingConfig(cache),
    throttlingLimits: throttle && {
      maxUploadSpeedBytesPerSecond: throttle.uploadBytesPerSecond,
      maxDownloadSpeedBytesPerSecond: throttle.downloadBytesPerSecond,
      readsPerSecond: throttle.readOpsPerSecond,
      writesPerSecond: throttle.writeOpsPerSecond,
    },
  };
}
