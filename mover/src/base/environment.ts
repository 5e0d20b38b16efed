export type Environment = Readonly<Record<string, string | undefined>>;

export function pick(env: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));
}
