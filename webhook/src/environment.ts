import * as v from 'valibot';

export const text = v.optional(v.pipe(v.string(), v.trim(), v.nonEmpty('is empty. Give it a value, or unset it')));

/** The variables that every host reads. */
export const commonVariables = {
  KOPIUR_WEBHOOK_TOKEN: text,
  KOPIUR_API_URL: v.optional(v.pipe(v.string(), v.regex(/^https?:\/\/[^\s/]/, 'must be an http:// or https:// URL'))),
  KOPIUR_API_TOKEN: text,
  KOPIUR_SCOPE: v.optional(v.picklist(['cluster', 'namespaced'], 'must be cluster or namespaced'), 'cluster'),
  KOPIUR_NAMESPACE: v.optional(v.string(), 'kopiur-system'),
  KOPIUR_LOG_LEVEL: v.optional(v.string()),
  KOPIUR_LOG_FORMAT: v.optional(v.string()),
};

export const CommonEnvironment = v.object(commonVariables);

/** Throws an error that names each bad variable, and never its value. */
export function readEnvironment<Schema extends v.GenericSchema>(schema: Schema, env: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, env, { message: 'must be text' });
  if (parsed.success) return parsed.output;
  throw new Error(parsed.issues.map((issue) => `${v.getDotPath(issue) ?? ''} ${issue.message}.`.trim()).join(' '));
}

/** The one namespace that the install manages, if it does not manage all. */
export function onlyNamespace(env: v.InferOutput<typeof CommonEnvironment>): string | undefined {
  return env.KOPIUR_SCOPE === 'namespaced' ? env.KOPIUR_NAMESPACE : undefined;
}
