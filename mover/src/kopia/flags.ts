/** Flags for kopia, in the order given. One that is not set keeps kopia's default. `--x=false` would turn x on. */
export function flagsOf(values: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? `--${name}` : `--no-${name}`;
    return value === undefined ? [] : `--${name}=${value}`;
  });
}
