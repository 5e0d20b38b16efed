const logLevels = ['debug', 'info', 'warn', 'error'] as const;
type LogLevel = (typeof logLevels)[number];
type LogFields = Record<string, string | number | boolean | undefined>;
export type Logger = Record<LogLevel, (message: string, fields?: LogFields) => void>;

export interface LogOptions {
  /** Anything but a known level means `info`; `trace` means `debug`. */
  level?: string | undefined;
  /** Anything but `json` means `text`. */
  format?: string | undefined;
  /** Gets one line at a time, without its line break. */
  write: (line: string) => void;
}

/**
 * A structured logger. Each record is one line, whatever the text holds.
 *
 * @example
 * createLogger({ format: 'json', write: console.error }).info('pass finished', { rounds: 1 });
 */
export function createLogger({ level, format, write }: LogOptions): Logger {
  const known = (logLevels as readonly string[]).indexOf(level === 'trace' ? 'debug' : (level ?? ''));
  const threshold = known < 0 ? logLevels.indexOf('info') : known;
  const at =
    (severity: LogLevel): Logger[LogLevel] =>
    (message, fields = {}) => {
      if (logLevels.indexOf(severity) < threshold) return;
      const time = new Date().toISOString();
      const line =
        format === 'json'
          ? JSON.stringify({ time, level: severity, message, ...fields })
          : [time, severity.toUpperCase(), message, ...pairs(fields)].join(' ');
      write(escapeControls(line));
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

function pairs(fields: LogFields): string[] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${/^[\w./:@-]+$/.test(String(value)) ? value : JSON.stringify(value)}`);
}

/** Spells control characters as JSON escapes, so that text cannot forge a line or drive a terminal. */
export function escapeControls(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
