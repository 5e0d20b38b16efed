// The two hooks that run in a mover. Neither is safe to repeat, so their Jobs take `backoffLimit: 0`.
// One that fails has the class HookFailed, and a message with the cause and at most 1024 bytes of output.
import * as v from 'valibot';

/** Runs a command in a pod, with the token of the mover's own ServiceAccount. Exit status 0 passes. */
export const ExecHookOrder = v.object({
  op: v.literal('execHook'),
  namespace: v.string(),
  pod: v.string(),
  container: v.string(),
  command: v.array(v.string()),
  timeoutSeconds: v.number(),
});

/** Sends one request. Any 2xx passes; a redirect is not followed. User info in the URL becomes Basic auth. */
export const HttpHookOrder = v.object({
  op: v.literal('httpHook'),
  url: v.string(),
  /** Default: POST. */
  method: v.optional(v.string()),
  headers: v.optional(v.array(v.object({ name: v.string(), value: v.string() }))),
  body: v.optional(v.string()),
  timeoutSeconds: v.number(),
});

export const HookResult = v.object({});
